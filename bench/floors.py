"""What this machine's system calls cost with no broker behind them."""

import functools
import mmap
import os
import time
from collections.abc import Iterator
from pathlib import Path

from jvm import Load
from process import HOST, Failure, run, serve
from results import Measurement, Row
from session import SOURCES, Session

PACES = {32: ("working", "sleeping", "flat-out"), 1: ("sleeping", "flat-out")}
# A busy Quaymaster spaces its writes by as much, and so shares each among more commits.
WRITE_GAPS_US = {32: 500, 1: 0}


@functools.cache
def compiled(scratch: Path, name: str) -> Path:
    run("cc", "-O2", SOURCES / f"c/{name}.c", "-o", scratch / name)
    return scratch / name


def echo(workload: str, session: Session) -> Iterator[Measurement]:
    for requesters, paces in PACES.items():
        case = f"{workload} x{requesters}"
        ours = session.results.row(case, "quaymaster")
        if not ours:
            raise Failure(f"the echo server takes its pace from Quaymaster's {case}")
        for server in ("echo", "echo+disk") if workload == "rr-p" else ("echo",):
            for pace in paces:
                row = echo_trips(session, workload, requesters, server, pace, ours["per_s"])
                yield case, f"{server} {pace}", row


def echo_trips(
    session: Session, workload: str, requesters: int, kind: str, pace: str, rate: float
) -> Row:
    with session.folder() as folder:
        disk = [folder / "log", WRITE_GAPS_US[requesters]] if kind == "echo+disk" else []
        command = [compiled(session.scratch, "echo"), session.port, *disk]
        arguments = HOST, session.port, workload, session.seconds * 0.4, requesters, pace, rate
        with (
            serve(command, folder / "echo.log", session.port) as server,
            Load(session, folder, kind, ["EchoLoad", *arguments]) as load,
        ):
            load.mark(server)
            time.sleep(min(2, session.warmup_s / 4))
            row = load.trips(server)
            load.finish()
    return row


def limits(session: Session) -> Iterator[Measurement]:
    with session.folder() as folder:
        yield "limits", "4 KB sync", synced_writes(folder, 1000 * session.seconds)
        ping, count = compiled(session.scratch, "ping"), 10_000 * session.seconds
        with serve([ping, session.port], folder / "ping.log", session.port) as server:
            row = timings([float(us) for us in run(ping, session.port, count).split()])
            yield "limits", "2 KB echo", {**row, "server_us": server.usage()[0] / count}


def synced_writes(folder: Path, count: int) -> Row:
    block, blocks = mmap.mmap(-1, 4096), 4096
    block.write(os.urandom(len(block)))
    flags = os.O_CREAT | os.O_WRONLY | os.O_DIRECT | os.O_DSYNC
    with open(os.open(folder / "log", flags), "wb", buffering=0) as file:
        file.write(mmap.mmap(-1, blocks * len(block)))
        times_us = []
        for n in range(count):
            started = time.perf_counter()
            os.pwrite(file.fileno(), block, n % blocks * len(block))
            times_us.append((time.perf_counter() - started) * 1e6)
    return timings(times_us)


def timings(times_us: list[float]) -> Row:
    times_us, count = sorted(times_us), len(times_us)
    return {
        "per_s": count * 1e6 / sum(times_us),
        "p50_us": times_us[count // 2],
        "p99_us": times_us[count * 99 // 100],
    }
