"""The brokers. Each prepares a fresh folder, and yields a function that starts a server on it."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from install import RABBITMQ, artemis_home, conda
from process import HOST, Server, run, serve
from session import Session

QUEUES = [f"DEV.BENCH.{kind}.{n}" for kind in ("REQUEST", "REPLY") for n in range(10)]
QUEUES += ["DEV.BENCH.DEEP"]

Start = Callable[[], AbstractContextManager[Server]]


@contextlib.contextmanager
def artemis(session: Session, folder: Path) -> Iterator[Start]:
    env = {"LD_LIBRARY_PATH": conda("libaio=0.3.113") / "lib"}
    options = [
        *("--force", "--silent", "--allow-anonymous", "--user=bench", "--password=bench"),
        *(f"--host={HOST}", f"--default-port={session.port}", "--no-web"),
        *("--queues=" + ",".join(QUEUES), "--global-max-size=400M"),
        *(f"--no-{protocol}-acceptor" for protocol in ("amqp", "hornetq", "mqtt", "stomp")),
    ]
    run(artemis_home() / "bin/artemis", "create", folder, *options, env=env)
    (folder / "etc/broker.properties").write_text(
        "securityEnabled=false\nmaxDiskUsage=-1\n"
        # Loading OpenWire would briefly listen on all interfaces.
        "acceptorConfigurations.artemis.params.protocols=CORE\n"
    )
    if "<journal-type>ASYNCIO" not in (folder / "etc/broker.xml").read_text():
        print("libaio did not load: Artemis uses its NIO journal", file=sys.stderr)
    yield lambda: serve([folder / "bin/artemis", "run"], folder / "server.log", session.port, env)


@contextlib.contextmanager
def rabbitmq(session: Session, folder: Path) -> Iterator[Start]:
    home, port = conda(f"rabbitmq-server={RABBITMQ}"), session.port
    (folder / "rabbitmq.conf").write_text(
        f"listeners.tcp.1 = {HOST}:{port}\nlog.console = true\nlog.file = false\n"
        "raft.segment_max_entries = 32768\nquorum_queue.commands_soft_limit = 512\n"
    )
    (folder / "plugins").write_text("[].\n")
    env = {
        "HOME": folder,
        "PATH": f"{home}/bin:{os.environ['PATH']}",
        "ERL_EPMD_PORT": port + 1,
        # These flags also reach the short-lived Erlang nodes that RabbitMQ starts.
        "ERL_AFLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} "
        f"inet_dist_listen_min {port + 2} inet_dist_listen_max {port + 9}",
        "RABBITMQ_NODENAME": "bench@localhost",
        "RABBITMQ_DIST_PORT": port + 2,
        # Naming the node at launch skips a port check that would listen on all interfaces.
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-sname bench@localhost",
        "RABBITMQ_CONFIG_FILE": folder / "rabbitmq.conf",
        "RABBITMQ_ENABLED_PLUGINS_FILE": folder / "plugins",
        "RABBITMQ_MNESIA_BASE": folder / "data",
        "RABBITMQ_LOG_BASE": folder,
        "RABBITMQ_SCHEDULER_BIND_TYPE": "u",
        # The script then becomes the server, leaving no shell in between.
        "RUNNING_UNDER_SYSTEMD": "true",
    }
    epmd = [home / "bin/epmd", "-address", HOST, "-port", port + 1]
    with serve(epmd, folder / "epmd.log", port + 1):
        command = [home / "lib/rabbitmq/sbin/rabbitmq-server"]
        yield lambda: serve(command, folder / "server.log", port, env)


@contextlib.contextmanager
def quaymaster(session: Session, folder: Path) -> Iterator[Start]:
    yield lambda: dev(session, folder, queue_definitions())


def queue_definitions() -> list[str]:
    return [f"DEFINE QLOCAL({queue}) MAXDEPTH(999999999) REPLACE" for queue in QUEUES]


def dev(session: Session, folder: Path, mqsc: Iterable[str] = ()) -> AbstractContextManager[Server]:
    """`quaymaster dev` with its defaults, but for its ports."""
    script = folder / "bench.mqsc"
    script.write_text("".join(f"{line}\n" for line in mqsc))
    ports = f"--listen={HOST}:{session.port}", f"--web={HOST}:0", f"--metrics={HOST}:0"
    command = [session.binary, "dev", "--data", folder / "data", *ports, "--mqsc", script]
    return serve(command, folder / "server.log", session.port)


SYSTEMS = {"artemis": artemis, "rabbitmq": rabbitmq, "quaymaster": quaymaster}
