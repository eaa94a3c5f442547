"""Runs the loads in java/, which print a mark whenever the clocks should be read."""

import functools
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from clocks import between, clocks
from install import CLIENTS, client_jars
from process import Command, Process, run
from results import Row
from session import SOURCES, Session

JDK = os.environ["JAVA_HOME"] + "/bin/" if os.environ.get("JAVA_HOME") else ""


@functools.cache
def classes(scratch: Path) -> Path:
    jars, sources = ":".join(map(client_jars, CLIENTS)), (SOURCES / "java").glob("*.java")
    run(JDK + "javac", "-proc:none", "-cp", jars, "-d", scratch / "classes", *sources)
    return scratch / "classes"


class Load(Process):
    def __init__(self, session: Session, folder: Path, system: str, arguments: Command) -> None:
        """The class path has the client of `system`, if that is a broker."""
        path = str(classes(session.scratch))
        if system in CLIENTS:
            path += ":" + client_jars(system)
        java = JDK + "java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-cp", path
        super().__init__([*java, *arguments], folder / "client.log", talks=True)

    def mark(self, server: Process) -> Row:
        return {**json.loads(self.expect("{")), **clocks(server, self)}

    def proceed(self) -> None:
        print(file=self.child.stdin, flush=True)

    def trips(self, server: Process) -> Row:
        """Ends a warm-up, and measures the trips that follow."""
        self.proceed()
        first, middle, last, latency = (self.mark(server) for _ in range(4))
        early, late = between(first, middle)["server_us"], between(middle, last)["server_us"]
        return {
            **between(first, last),
            "p50_us": latency["p50_us"],
            "p99_us": latency["p99_us"],
            "drift_pct": 100 * (late / early - 1) if early else 0,
        }


def warm_up(processes: Sequence[Process], limit_s: float) -> None:
    """Waits for a quarter of the limit, and then until the JIT compilers use under 2% of a core."""
    deadline, interval_s = time.monotonic() + limit_s, 3
    time.sleep(limit_s / 4)
    while time.monotonic() + interval_s < deadline:
        before = sum(process.jit_s() for process in processes)
        time.sleep(interval_s)
        if abs(sum(process.jit_s() for process in processes) - before) < 0.02 * interval_s:
            return
    print(f"the JIT may not have settled in {limit_s:g} s", file=sys.stderr)
