"""Measures Quaymaster beside its peers and against its targets. README.md has the method."""

import argparse
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import plan
from chart import chart
from install import ARTEMIS, CACHE, RABBITMQ
from process import Failure
from results import Results
from session import SOURCES, Session
from systems import SYSTEMS
from table import figures
from targets import verdicts

TARGET = SOURCES.parent / "target"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    add = parser.add_argument
    names = [*plan.ORDER, *plan.GROUPS]
    add("--workloads", nargs="+", choices=names, default=plan.DEFAULT, metavar="NAME",
        help=f"of {', '.join(names)} (all but serial)")  # fmt: skip
    add("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS), help="(all)")
    add("--binary", type=Path, default=TARGET / "release/quaymaster", help="(the release build)")
    add("--warmup", type=int, default=60, help="most seconds of load before measuring (60)")
    add("--seconds", type=int, default=10, help="seconds measured in a request/reply case (10)")
    add("--messages", type=int, default=500_000, help="depth of the deep queue (500000)")
    add("--rate", type=int, default=4000, help="messages a second in the pairs of scale (4000)")
    add("--quick", action="store_true", help="a smoke test: too short to warm a JVM")
    add("--dir", type=Path, default=CACHE, help="a folder on the disk to test (the cache)")
    add("--port", type=int, default=21600, help="the first of ten loopback ports (21600)")
    add("--load", type=Path, nargs="+", default=[], metavar="JSON", help="start from these results")
    add("--report", action="store_true", help="measure nothing, and show what --load has")
    add("--save", type=Path, metavar="JSON", help="(target/bench/TIME.json)")
    add("--chart", type=Path, metavar="SVG", help="(beside the JSON)")
    if parser.parse_args().quick:
        parser.set_defaults(warmup=8, seconds=2, messages=20_000)
    options = parser.parse_args()
    if options.report and not options.load:
        parser.error("--report needs --load")
    if min(options.seconds, options.messages, options.rate) < 1:
        parser.error("--seconds, --messages and --rate must be at least 1")
    if not options.report:
        options.save = options.save or TARGET / time.strftime("bench/%Y%m%d-%H%M%S.json")
        options.chart = options.chart or options.save.with_suffix(".svg")
    return options


def measure(options: argparse.Namespace, results: Results) -> list[str]:
    """Saves after each step, and returns the names of those that failed."""
    run, failed = int(time.time()), []
    results.runs[str(run)] = (
        f"{time.strftime('%Y-%m-%d %H:%M')}: Artemis {ARTEMIS}, RabbitMQ {RABBITMQ}, "
        f"{len(os.sched_getaffinity(0))} cores, {options.seconds} s a case, "
        f"deep queue of {options.messages:,}"
    )
    options.dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="run-", dir=options.dir.resolve()) as scratch:
        session = Session(
            binary=options.binary.resolve(),
            port=options.port,
            warmup_s=options.warmup,
            seconds=options.seconds,
            messages=options.messages,
            rate=options.rate,
            scratch=Path(scratch),
            results=results,
        )
        for name, step in plan.steps(options.workloads, options.systems, results).items():
            print(f"{time.time() - run:4.0f} s: {name}", file=sys.stderr)
            try:
                for case, system, row in list(step(session)):
                    results.add(case, system, {**row, "run": run})
            except (Failure, OSError) as failure:
                print(failure, file=sys.stderr)
                failed.append(name)
            results.save(options.save)
    return failed


def main() -> None:
    options, results = parse_options(), Results()
    for stop in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    for path in options.load:
        try:
            results.load(path)
        except (OSError, ValueError, TypeError) as error:
            sys.exit(f"cannot load {path}: {error}")
    failed = [] if options.report else measure(options, results)
    print(*results.descriptions(), "", figures(results), "", verdicts(results), "", sep="\n")
    if options.save:
        results.save(options.save)
        print("The figures are in", options.save)
    if options.chart and (svg := chart(results)):
        options.chart.parent.mkdir(parents=True, exist_ok=True)
        options.chart.write_text(svg, encoding="utf-8")
        print("The chart is in", options.chart)
    sys.exit("failed: " + ", ".join(failed) if failed else 0)


if __name__ == "__main__":
    main()
