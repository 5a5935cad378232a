"""Results as rows of text, for the terminal and the HTML report alike."""

from typing import Any

from tabulate import tabulate

from sdk.vision.scores import SURE

Row = dict[str, Any]
Table = tuple[str, list[Row]]  # a title and its rows


def tables_of(result: dict[str, Any]) -> list[Table]:
    """The tables of any command's result, without the empty ones."""
    models, sets = result.get("models", []), result.get("sets", [])
    tables: list[Table] = [
        ("Milliseconds a call, on decoded pictures", [_latency_row(model) for model in models]),
        ("Mean milliseconds by stage", [{"model": model["name"], **model["mean_stage_ms"]} for model in models]),
        ("Pictures a second", [_throughput_row(model) for model in models]),
        ("Misses", [{"set": each["name"], **miss} for each in sets for miss in each["misses"]]),
        ("Accuracy", [_accuracy_row(each) for each in sets]),
        ("By group", result.get("groups", [])),
        ("Tracking", [{"": key.replace("_", " "), "value": each} for key, each in result.get("tracking", {}).items()]),
        ("Long runs", result.get("long_runs", [])),
        ("Beside the floor", result.get("sweep", [])),
        *result.get("tables", {}).items(),
    ]
    return [(title, rows) for title, rows in tables if rows]


def _latency_row(model: dict[str, Any]) -> Row:
    return {
        "model": model["name"],
        **model["ms"],
        "cold start": model["cold_start_ms"],
        "peak MB": model["peak_mb"],
        "ran on": ", ".join(model["providers"]),
    }


def _throughput_row(model: dict[str, Any]) -> Row:
    return {
        "model": model["name"],
        **{f"batch {size}": rate for size, rate in model["a_second_by_batch"].items()},
        **{f"threads {count}": rate for count, rate in model["a_second_by_callers"].items()},
    }


def _accuracy_row(summary: dict[str, Any]) -> Row:
    return {
        "set": summary["name"],
        "right": summary["right"],
        "of": summary["total"],
        "%": 100 * summary["right"] / summary["total"] if summary["total"] else None,
        "scored 0.9+": summary["sure"],
        "of those wrong": summary["sure_and_wrong"],
        "unlabelled reads": len(summary["unlabelled"]),
        "of those 0.9+": sum(read["score"] >= SURE for read in summary["unlabelled"]),
        "colour right": summary["colour_right"],
    }


def comparison(before: dict[str, Any], after: dict[str, Any]) -> list[Table]:
    """Each figure that two results share, with its change; and how their machines differ."""
    differing = [
        {"": key, "before": before["machine"].get(key), "after": value}
        for key, value in after["machine"].items()
        if before["machine"].get(key) != value
    ]
    tables = {"What differs between the machines": differing} if differing else {}
    earlier_figures = _figures(before)
    for (title, name, column), value in _figures(after).items():
        earlier = earlier_figures.get((title, name, column))
        if earlier is not None:
            change = f"{value / earlier - 1:+.0%}" if earlier else ""
            row = {"": name, "figure": column, "before": earlier, "after": value, "change": change}
            tables.setdefault(title, []).append(row)
    return list(tables.items())


def _figures(result: dict[str, Any]) -> dict[tuple[str, str, str], float]:
    """Every number of a result, by its table, its row's name and its column."""
    figures: dict[tuple[str, str, str], float] = {}
    for title, rows in tables_of(result):
        if title == "Misses":
            continue
        for row in rows:
            name = " ".join(cell for column, cell in row.items() if isinstance(cell, str) and column != "ran on")
            figures |= {(title, name, column): cell for column, cell in row.items() if isinstance(cell, int | float)}
    return figures


def cells(rows: list[Row]) -> list[list[str]]:
    """The header, then the rows."""
    columns = list(dict.fromkeys(column for row in rows for column in row if row[column] is not None))
    return [columns, *([_cell(row.get(column)) for column in columns] for row in rows)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{0 if value >= 100 else 2 if value >= 1 else 3}f}"
    return "" if value is None else str(value)


def as_text(tables: list[Table]) -> str:
    """The tables for a terminal. Texts stay as they are, though they look like numbers."""
    blocks = (f"{title}\n{tabulate(cells(rows), 'firstrow', 'plain', disable_numparse=True)}" for title, rows in tables)
    return "\n\n".join(blocks)
