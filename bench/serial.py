"""The engine's lock and the log's writer, each alone."""

import re
from collections.abc import Iterator

from process import Failure, run
from results import Measurement
from session import SOURCES, Session

PARTS = {
    ("serial-np", "lock"): "non-persistent, the engine's lock",
    ("serial-p", "lock"): "persistent, the engine's lock",
    ("serial-p", "writer"): "persistent, the log's writer",
}


def serial(_: Session) -> Iterator[Measurement]:
    printed = run("cargo", "bench", "-p", "quaymaster-server", "--bench", "serial", cwd=SOURCES)
    for (case, part), label in PARTS.items():
        found = re.search(rf"^{label}: +(\d+) trips a second", printed, re.MULTILINE)
        if not found:
            raise Failure(f"no figure for '{label}' in:\n{printed[-3000:]}")
        yield case, part, {"per_s": float(found[1])}
