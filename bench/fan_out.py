"""How often the body of a publication is written, through the log and the checkpoint after it."""

import os
import signal
from collections.abc import Iterator
from pathlib import Path

from process import Failure, Server, run
from results import Measurement
from session import Session
from systems import dev

SUBSCRIBERS = 1, 1000
PUBLICATIONS, BODY_BYTES = 4, 64 * 1024


def fan_out(session: Session) -> Iterator[Measurement]:
    for subscribers in SUBSCRIBERS:
        empty, full = (written(session, subscribers, size) for size in (0, BODY_BYTES))
        copies = (full - empty) / (PUBLICATIONS * BODY_BYTES)
        row = {"written_kb": full / PUBLICATIONS / 1000, "copies": copies}
        yield f"fan-out {subscribers}", "quaymaster", row


def written(session: Session, subscribers: int, size: int) -> int:
    """The bytes that a server writes from the publications until it has ended in good order."""
    mqsc = ["DEFINE QALIAS(FAN.OUT) TARGTYPE(TOPIC) TARGET(DEV.BASE.TOPIC)"]
    for n in range(subscribers):
        mqsc += [f"DEFINE QLOCAL(FAN.{n})"]
        mqsc += [f"DEFINE SUB(FAN.{n}) TOPICOBJ(DEV.BASE.TOPIC) DEST(FAN.{n})"]
    bodies = [os.urandom(size // 2).hex() for _ in range(PUBLICATIONS)]
    with session.folder() as folder:
        data = f"--data={folder}/data"
        with dev(session, folder, mqsc) as server:
            end(server)
        with dev(session, folder) as server:
            before = written_so_far(server) - log_bytes(folder)
            run(session.binary, "put", data, "FAN.OUT", *bodies)
            # A new segment of the log is filled with zeros first, once in its life.
            total = end(server) - log_bytes(folder) - before
        with dev(session, folder):
            for n in {0, subscribers - 1}:
                if run(session.binary, "get", data, "--all", f"FAN.{n}").splitlines() != bodies:
                    raise Failure(f"subscriber {n} did not get the publications")
    return total


def written_so_far(server: Server) -> int:
    lines = Path(f"/proc/{server.child.pid}/io").read_text().splitlines()
    return int(dict(line.split(": ") for line in lines)["write_bytes"])


def log_bytes(folder: Path) -> int:
    return sum(file.stat().st_blocks * 512 for file in folder.glob("data/log/*/*"))


def end(server: Server) -> int:
    """Ends a server with a checkpoint, and returns the bytes that it wrote in its life."""
    server.child.send_signal(signal.SIGINT)
    _, status, usage = os.wait4(server.child.pid, 0)
    server.child.returncode = os.waitstatus_to_exitcode(status)
    if server.child.returncode:
        raise server.failure("the server did not end in good order")
    return usage.ru_oublock * 512
