"""The bar chart of docs/performance.md."""

from collections.abc import Mapping, Sequence
from html import escape

from benchmarks.measuring import Side

_COLOURS = {"sqlnorm": "#1f6feb", "ClickHouse": "#d29922", "inflating alone": "#8b949e"}
_WIDTH, _MARGIN, _BAR, _LONGEST = 720, 16, 16, 520


def draw(races: Mapping[str, Sequence[Side]]) -> str:
    """An SVG with a bar for each side of each race."""
    scale = _LONGEST / max(side.seconds for sides in races.values() for side in sides)
    shapes, top = [], _MARGIN
    for title, sides in races.items():
        shapes.append(
            f'<text x="{_MARGIN}" y="{top + 12}" font-weight="600">{escape(title)}</text>'
        )
        top += 20
        for side in sides:
            length = round(side.seconds * scale)
            label = f"{side.seconds:.2f} s, {side.name}"
            shapes += [
                f'<rect x="{_MARGIN}" y="{top}" width="{length}" height="{_BAR - 2}" rx="2" '
                f'fill="{_COLOURS[side.name]}"/>',
                f'<text x="{_MARGIN + length + 6}" y="{top + 11}">{label}</text>',
            ]
            top += _BAR
        top += 12
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top}" role="img" '
        'font-family="sans-serif" font-size="12" fill="#24292f">\n'
        "<title>Seconds from a gzipped dump to sorted output</title>\n"
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )
