"""A result as one HTML file, with its plots as inline SVG."""

from html import escape
from typing import Any

from tabulate import tabulate

from benchmarks.tables import Table, cells, tables_of

_STYLE = (
    "body{font:15px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}"
    "table{border-collapse:collapse}td,th{padding:.15rem .8rem;border-bottom:1px solid #ddd;text-align:left}"
)


def as_html(result: dict[str, Any]) -> str:
    """A page that needs no other file."""
    models = result.get("models", [])
    parts = [_table(table) for table in tables_of(result)]
    for model in models:
        bars = {f"{name} ms": value for name, value in (model["ms"] | model["mean_stage_ms"]).items()}
        parts.append(f"<h2>{escape(model['name'])}</h2>{_bar_plot(bars)}")
    if result.get("reliability"):
        parts.append(f"<h2>Reliability</h2>{reliability_plot(result['reliability'])}")
    hashes = {file: digest for each in (result, *models) for file, digest in each.get("sha256", {}).items()}
    for title, facts in ("Machine", result["machine"]), ("Model files (SHA-256)", hashes):
        parts.append(_table((title, [{"": name, "value": value} for name, value in facts.items()])))
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>edgesight</title><style>{_STYLE}</style>'
    return f"{head}<h1>edgesight benchmark</h1>{''.join(parts)}</html>"


def _table(table: Table) -> str:
    title, rows = table
    return f"<h2>{escape(title)}</h2>{tabulate(cells(rows), 'firstrow', 'html', disable_numparse=True)}"


def _svg(width: int, height: int, shapes: list[str]) -> str:
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" style="font:12px sans-serif">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])


def _bar_plot(values: dict[str, float]) -> str:
    shapes = []
    for at, (name, value) in enumerate(values.items()):
        length, y = 420 * value / max(values.values()), 20 * at
        shapes.append(
            f'<text y="{y + 14}">{escape(name)}</text><text x="{105 + length:.0f}" y="{y + 14}">{value:.3f}</text>'
        )
        shapes.append(f'<rect x="100" y="{y + 2}" width="{length:.1f}" height="15" fill="#2a6fb0"/>')
    return _svg(600, 20 * len(values), shapes)


def reliability_plot(bins: list[dict[str, float]]) -> str:
    """An SVG of the share right against the score."""
    shapes = [
        '<path d="M50 20V320H350" fill="none" stroke="black"/>',
        '<path d="M50 320L350 20" stroke="#aaa" stroke-dasharray="4"/>',
    ]
    for tick in 0, 0.5, 1:
        shapes.append(
            f'<text x="{45 + 300 * tick}" y="336">{tick}</text><text x="26" y="{324 - 300 * tick}">{tick}</text>'
        )
    shapes.append('<text x="95" y="356">mean score (beside each dot, its count)</text>')
    shapes.append('<text transform="translate(14 205) rotate(-90)">share right</text>')
    for at, each in enumerate(bins):
        x, y = 50 + 300 * each["score"], 320 - 300 * each["right"]
        shapes.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="#2a6fb0"/>')
        shapes.append(f'<text x="{x + 5:.0f}" y="{y + (16 if at % 2 else -6):.0f}">{each["count"]}</text>')
    return _svg(400, 365, shapes)
