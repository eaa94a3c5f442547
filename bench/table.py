"""The figures as text."""

from collections.abc import Container

from results import PEERS, Results, Row

COLUMNS = {
    "per_s": "per s",
    "p50_us": "p50 us",
    "p99_us": "p99 us",
    "server_us": "SERVER CPU us",
    "drift_pct": "drift %",
    "client_us": "client CPU us",
    "rss_mb": "RSS MB",
    "start_s": "start s",
}
# Figures that only one workload has. They follow the columns.
NOTES = {
    "each_kb": "{} KB each",
    "byte_ns": "{} ns a byte",
    "written_kb": "{} KB written",
    "copies": "{} copies of the body",
}


def number(value: float) -> str:
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{decimals}f}"


def aligned(lines: list[list[str]], left: Container[int]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(widths[n]) if n in left else text.rjust(widths[n])
            for n, text in enumerate(line)
        ).rstrip()
        for line in lines
    )


def advantage(systems: dict[str, Row]) -> Row:
    """How many times better Quaymaster is than the best peer in each column."""
    ours, ratios = systems.get("quaymaster", {}), {}
    for column in (ours.keys() & COLUMNS.keys()) - {"drift_pct"}:
        peers = [systems[peer][column] for peer in PEERS if peer in systems]
        if peers and ours[column]:
            is_rate = column == "per_s"
            ratios[column] = ours[column] / max(peers) if is_rate else min(peers) / ours[column]
    return ratios


def figures(results: Results) -> str:
    lines = [["case", "system", *COLUMNS.values(), ""]]
    for case, systems in results.cases.items():
        for system, row in systems.items():
            cells = [number(row[column]) if column in row else "" for column in COLUMNS]
            notes = [form.format(number(row[key])) for key, form in NOTES.items() if key in row]
            lines.append([case, system, *cells, ", ".join(notes)])
        if ratios := advantage(systems):
            cells = [f"{ratios[column]:.2f}x" if column in ratios else "" for column in COLUMNS]
            lines.append([case, "advantage", *cells, ""])
    return aligned(lines, left=(0, 1, len(COLUMNS) + 2))
