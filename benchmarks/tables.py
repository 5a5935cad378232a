"""Results as rows of text, for the terminal and the HTML report alike."""

import unicodedata
from typing import Any

Row = dict[str, Any]
Table = tuple[str, list[Row]]  # a title and its rows


def tables_of(result: dict[str, Any]) -> list[Table]:
    tables: list[Table] = []
    models, sets = result.get("models", []), result.get("sets", [])
    if models:
        tables += [
            (
                "Milliseconds a call, on decoded pictures",
                [
                    {
                        "model": each["name"],
                        **each["ms"],
                        "cold start": each["cold_start_ms"],
                        "peak MB": each["peak_mb"],
                        "ran on": ", ".join(each["providers"]),
                    }
                    for each in models
                ],
            ),
            ("Mean milliseconds by stage", [{"model": each["name"], **each["mean_stage_ms"]} for each in models]),
            (
                "Pictures a second",
                [
                    {
                        "model": each["name"],
                        **{f"batch {size}": rate for size, rate in each["a_second_by_batch"].items()},
                        **{f"threads {count}": rate for count, rate in each["a_second_by_callers"].items()},
                    }
                    for each in models
                ],
            ),
        ]
    if "peer" in result:
        tables.append(
            ("Beside the peer, in milliseconds", [{"": name, **each} for name, each in result["peer"].items()])
        )
    if sets:
        tables += [
            ("Misses", [{"set": each["name"], **miss} for each in sets for miss in each["misses"]]),
            (
                "Accuracy",
                [
                    {
                        "set": each["name"],
                        "right": each["right"],
                        "of": each["total"],
                        "%": 100 * each["right"] / each["total"] if each["total"] else None,
                        "scored 0.9+": each["sure"],
                        "of those wrong": each["sure_and_wrong"],
                        "unlabelled reads": len(each["unlabelled"]),
                        "colour right": each["colour_right"],
                    }
                    for each in sets
                ],
            ),
        ]
    tables.append(("By group", result.get("groups", [])))
    if "tracking" in result:
        tables.append(
            ("Tracking", [{"": name.replace("_", " "), "value": value} for name, value in result["tracking"].items()])
        )
    tables.append(("Long runs", result.get("long_runs", [])))
    tables.append(("Beside the floor", result.get("sweep", [])))
    return [table for table in tables if table[1]]


def comparison(before: dict[str, Any], after: dict[str, Any]) -> list[Table]:
    def figures(result: dict[str, Any]) -> dict[tuple[str, ...], float]:
        return {
            (
                title,
                " ".join(cell for name, cell in row.items() if isinstance(cell, str) and name != "ran on"),
                column,
            ): value
            for title, rows in tables_of(result)
            if title != "Misses"
            for row in rows
            for column, value in row.items()
            if isinstance(value, int | float)
        }

    old, new = figures(before), figures(after)
    tables: dict[str, list[Row]] = {}
    for (title, name, column), value in new.items():
        if (earlier := old.get((title, name, column))) is not None:
            change = f"{value / earlier - 1:+.0%}" if earlier else ""
            tables.setdefault(title, []).append(
                {"": name, "figure": column, "before": earlier, "after": value, "change": change}
            )
    machines = before["machine"], after["machine"]
    differing = [
        {"": key, "before": machines[0].get(key), "after": value}
        for key, value in machines[1].items()
        if machines[0].get(key) != value
    ]
    return [table for table in [("What differs between the machines", differing), *tables.items()] if table[1]]


def cells(rows: list[Row]) -> list[list[str]]:
    """The header, then the rows."""
    columns = list(dict.fromkeys(column for row in rows for column in row if row[column] is not None))
    return [columns, *([_cell(row.get(column)) for column in columns] for row in rows)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{0 if value >= 100 else 2 if value >= 1 else 3}f}"
    return "" if value is None else str(value)


def as_text(tables: list[Table]) -> str:
    def width(text: str) -> int:
        return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)

    blocks = []
    for title, rows in tables:
        grid = cells(rows)
        widths = [max(map(width, column)) for column in zip(*grid, strict=True)]
        lines = (
            "  ".join(cell + " " * (room - width(cell)) for cell, room in zip(row, widths, strict=True)).rstrip()
            for row in grid
        )
        blocks.append("\n".join([title, *lines]))
    return "\n\n".join(blocks)
