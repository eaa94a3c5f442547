"""The workloads that go through a broker's Java client."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from clocks import between
from jvm import Load, warm_up
from process import HOST, Command, Server, run
from results import Measurement, Row
from session import Session
from systems import SYSTEMS, dev, queue_definitions


def request_reply(workload: str, system: str, session: Session) -> Iterator[Measurement]:
    # The busy case goes first, and so warms both JVMs for the single requester.
    warmups_s = {32: session.warmup_s, 1: session.warmup_s / 4}
    with session.folder() as folder, SYSTEMS[system](session, folder) as start, start() as server:
        yield "start", system, {"start_s": server.start_s, "rss_mb": server.usage()[1]}
        rows = trips(session, folder, server, system, workload, warmups_s)
    for requesters, row in rows.items():
        yield f"{workload} x{requesters}", system, row


def tls(session: Session) -> Iterator[Measurement]:
    with session.folder() as folder:
        run(session.binary, "tls", "dev-ca", folder / "tls")
        mqsc = [
            *queue_definitions(),
            f"ALTER QMGR SSLKEYR('{folder}/tls/server.pem')",
            "ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS13) SSLCAUTH(REQUIRED)",
        ]
        java = f"@{folder}/tls/app.args", "-Dbench.cipher=*TLS13"
        warmups_s = {32: float(session.warmup_s)}
        with dev(session, folder, mqsc) as server:
            rows = trips(session, folder, server, "quaymaster", "rr-np", warmups_s, java)
    yield "tls x32", "quaymaster", rows[32]


def trips(
    session: Session,
    folder: Path,
    server: Server,
    system: str,
    workload: str,
    warmups_s: dict[int, float],
    java: Command = (),
) -> dict[int, Row]:
    """A row for each number of requesters."""
    arguments = "Load", system, HOST, session.port, workload, session.seconds, *warmups_s
    rows = {}
    with Load(session, folder, system, [*java, *arguments]) as load:
        for requesters, limit_s in warmups_s.items():
            load.mark(server)
            warm_up([server, load], limit_s)
            rows[requesters] = load.trips(server)
        load.finish()
    return rows


def deep(system: str, session: Session) -> Iterator[Measurement]:
    arguments = "Load", system, HOST, session.port, "deep", session.messages
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(session.folder())
        start = stack.enter_context(SYSTEMS[system](session, folder))
        with start() as server:
            load = stack.enter_context(Load(session, folder, system, arguments))
            empty, full, _disconnected = (load.mark(server) for _ in range(3))
        with start() as server:
            load.proceed()
            first, last = load.mark(server), load.mark(server)
            load.finish()
    restart = {"start_s": first["time"] - server.started, "rss_mb": first["rss_mb"]}
    yield "deep fill", system, between(empty, full)
    yield "deep restart", system, restart
    yield "deep drain", system, between(first, last)
