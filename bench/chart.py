"""Quaymaster beside its peers, as an SVG that follows the reader's light or dark theme."""

from collections.abc import Iterator

from results import Results
from table import number

NAMES = {"quaymaster": "Quaymaster", "artemis": "Artemis", "rabbitmq": "RabbitMQ"}
# A title, a unit, and where the figures are. Less is better in all of them.
PANELS = [
    ("Non-persistent trip: server CPU", "µs", "rr-np x32", "server_us"),
    ("Persistent trip: server CPU", "µs", "rr-p x32", "server_us"),
    ("One persistent requester: median", "µs", "rr-p x1", "p50_us"),
    ("One persistent requester: 99th percentile", "µs", "rr-p x1", "p99_us"),
    ("Deep queue: server CPU for a put", "µs", "deep fill", "server_us"),
    ("Deep queue: server CPU for a get", "µs", "deep drain", "server_us"),
    ("Deep queue: memory", "MB", "deep fill", "rss_mb"),
    ("Deep queue: restart after a kill", "s", "deep restart", "start_s"),
]
MARGIN, HEADING, PANEL_WIDTH, PANEL_HEIGHT = 20, 44, 390, 112
NAME_WIDTH, BAR_WIDTH, BAR_HEIGHT, LINE = 90, 210, 15, 22

# It has its own background, since a page's theme may differ from the browser's.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 } .page { fill: #ffffff } .ours { fill: #0969da } .peer { fill: #8c959f }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .ours { fill: #4493f8 } .peer { fill: #6e7681 }
}"""


def chart(results: Results) -> str | None:
    """None if no case has a peer's figure beside Quaymaster's."""
    panels = []
    for title, unit, case, column in PANELS:
        values = {name: row[column] for name in NAMES if (row := results.row(case, name))}
        if "quaymaster" in values and len(values) > 1:
            panels.append("\n".join(panel(title, unit, values)))
    if not panels:
        return None
    width = 2 * PANEL_WIDTH + MARGIN
    height = HEADING + (len(panels) + 1) // 2 * PANEL_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        "<title>Quaymaster beside Artemis and RabbitMQ</title>",
        f"<style>{STYLE}\n</style>",
        f'<rect class="page" width="{width}" height="{height}" rx="6"/>',
        f'<text x="{MARGIN}" y="26">Shorter is better. Each panel has its own scale.</text>',
    ]
    for index, body in enumerate(panels):
        x, y = MARGIN + index % 2 * PANEL_WIDTH, HEADING + index // 2 * PANEL_HEIGHT
        parts.append(f'<g transform="translate({x} {y})">\n{body}\n</g>')
    return "\n".join([*parts, "</svg>\n"])


def panel(title: str, unit: str, values: dict[str, float]) -> Iterator[str]:
    yield f'<text class="title" y="14">{title}</text>'
    for index, (system, value) in enumerate(values.items()):
        top, length = 26 + index * LINE, max(1.0, BAR_WIDTH * value / max(values.values()))
        kind = "ours" if system == "quaymaster" else "peer"
        yield f'<text y="{top + 12}">{NAMES[system]}</text>'
        yield (
            f'<rect class="{kind}" x="{NAME_WIDTH}" y="{top}" width="{length:.1f}" '
            f'height="{BAR_HEIGHT}"/>'
        )
        label = f"{number(value)} {unit}"
        yield f'<text x="{NAME_WIDTH + length + 6:.1f}" y="{top + 12}">{label}</text>'
