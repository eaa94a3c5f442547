"""What Quaymaster aims at, and whether the figures show it."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

from fan_out import SUBSCRIBERS
from results import PEERS, Results, Row
from scale import IDLE_CONNECTIONS, PAIRS, SIZES_KB
from table import aligned, number

TESTS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
}


@dataclass(frozen=True)
class Figure:
    """A column of a case: that of the best of some systems, all of which must have run."""

    case: str
    column: str = "server_us"
    systems: tuple[str, ...] = ("quaymaster",)

    def rows(self, results: Results) -> list[Row | None]:
        return [results.row(self.case, system) for system in self.systems]

    def value(self, results: Results) -> float | None:
        values = [row[self.column] for row in self.rows(results) if row]
        if len(values) < len(self.systems):
            return None
        return max(values) if self.column == "per_s" else min(values)


@dataclass(frozen=True)
class Target:
    """A bound on a figure, or on its ratio to another."""

    name: str
    test: str
    bound: float
    figure: Figure
    over: Figure | None = None
    # The echo server in Quaymaster's place, to show whether any server could meet the bound.
    floor: Figure | None = None

    def line(self, results: Results) -> list[str]:
        wanted = f"{self.test} {self.bound:,g}"
        figure = self.figure.value(results)
        over = self.over.value(results) if self.over else 1
        if figure is None or not over:
            return [self.name, "", "", wanted, "not measured"]
        meets = TESTS[self.test]
        verdict = "met" if meets(figure / over, self.bound) else "MISSED"
        if self.floor and (floor := self.floor.value(results)):
            verdict += f"; the echo server has {number(figure / floor)}"
        rows = [row for it in (self.figure, self.over) if it for row in it.rows(results) if row]
        if len({row["run"] for row in rows}) > 1:
            verdict += "; across runs"
        parts = f"{number(figure)} / {number(over)}" if self.over else ""
        return [self.name, parts, number(figure / over), wanted, verdict]


def echo(case: str, server: str) -> Figure:
    """The cheaper of the two ways to hold it to Quaymaster's rate."""
    return Figure(case, systems=(f"{server} working", f"{server} sleeping"))


def less(name: str, times: float, case: str, column: str, floor: Figure | None = None) -> Target:
    peer, ours = Figure(case, column, PEERS), Figure(case, column)
    return Target(f"{name}, peer / ours", ">=" if times > 1 else ">", times, peer, ours, floor)


def faster(case: str) -> Target:
    ours, peer = Figure(case, "per_s"), Figure(case, "per_s", PEERS)
    return Target(f"{case} trips a second, ours / peer", ">", 1, ours, peer)


def near(case: str, server: str, times: float) -> Target:
    return Target(f"{case} CPU, ours / {server}", "<=", times, Figure(case), echo(case, server))


def latency(percentile: str) -> Target:
    case, column = "rr-p x1", f"{percentile}_us"
    floor = Figure(case, column, ("echo+disk flat-out",))
    return less(f"{case} {percentile} latency", 2, case, column, floor)


def growth(name: str, times: float, column: str, many: str, few: str) -> Target:
    larger, smaller = Figure(many, column), Figure(few, column)
    return Target(f"{name}, {many} / {few}", "<=", times, larger, smaller)


def serial(case: str, part: str, rate: int) -> Target:
    return Target(f"{case} {part}, trips a second", ">=", rate, Figure(case, "per_s", (part,)))


TARGETS = [
    less("rr-np x32 CPU", 2, "rr-np x32", "server_us", echo("rr-np x32", "echo")),
    less("rr-p x32 CPU", 3, "rr-p x32", "server_us", echo("rr-p x32", "echo+disk")),
    faster("rr-np x32"),
    faster("rr-p x32"),
    near("rr-np x32", "echo", 1.3),
    near("rr-p x32", "echo+disk", 1.5),
    near("rr-p x32", "echo", 1.5),
    latency("p50"),
    latency("p99"),
    less("deep fill CPU", 2, "deep fill", "server_us"),
    less("deep drain CPU", 1, "deep drain", "server_us"),
    less("deep memory", 10, "deep fill", "rss_mb"),
    less("deep restart", 10, "deep restart", "start_s"),
    growth("CPU", 1.35, "server_us", "tls x32", "rr-np x32"),
    *(
        growth("CPU", 1.5, "server_us", f"{name} {many}", f"{name} {few}")
        for name, (_, few, many, _) in PAIRS.items()
    ),
    Target("KB for an idle connection", "<", 20, Figure(f"idle {IDLE_CONNECTIONS}", "each_kb")),
    growth("copies", 1.5, "copies", f"fan-out {SUBSCRIBERS[1]}", f"fan-out {SUBSCRIBERS[0]}"),
    *(
        growth("CPU a byte", 1, "byte_ns", f"{kind} {size} KB", f"{kind} {SIZES_KB[0]} KB")
        for kind in ("size-np", "size-p")
        for size in SIZES_KB[1:]
    ),
    serial("serial-np", "lock", 400_000),
    serial("serial-p", "lock", 120_000),
    serial("serial-p", "writer", 120_000),
]


def verdicts(results: Results) -> str:
    lines = [target.line(results) for target in TARGETS]
    return aligned([["target", "figures", "result", "wanted", ""], *lines], left=(0, 3, 4))
