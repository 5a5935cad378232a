"""The sweep's rows as Markdown, with a line for each job and a column for each input."""

from collections import defaultdict
from typing import Any

NEAR_THE_FLOOR = 1.3  # a greater ratio is set in bold, and docs/benchmarks.md gives its cause


def as_markdown(rows: list[dict[str, Any]]) -> str:
    """The tables, and a count of the cells that are near their floors."""
    tables: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        tables[row["table"]][row["job"]][row["input"]] = _cell(row)
    count = f"{sum(map(_is_near, rows))} of the {len(rows)} timings are within {NEAR_THE_FLOOR} times their floor."
    return "\n\n".join([*(_table(title, jobs) for title, jobs in tables.items()), count])


def _table(title: str, jobs: dict[str, dict[str, str]]) -> str:
    inputs = list(dict.fromkeys(name for cells in jobs.values() for name in cells))
    lines = [[title, *inputs], *([job, *(cells.get(name, "") for name in inputs)] for job, cells in jobs.items())]
    header, *body = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([header, "|---" * len(lines[0]) + "|", *body])


def _cell(row: dict[str, Any]) -> str:
    ms, ratio = row["ms"], f"{row['ratio']:.2f}"
    decimals = 0 if ms >= 10 else 1 if ms >= 1 else 2
    return f"{ms:.{decimals}f} ({ratio if _is_near(row) else f'**{ratio}**'})"


def _is_near(row: dict[str, Any]) -> bool:
    return round(row["ratio"], 2) <= NEAR_THE_FLOOR
