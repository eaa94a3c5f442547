"""How Quaymaster's costs grow, under `quaymaster bench`."""

import json
from collections.abc import Iterator

from clocks import between, clocks
from process import HOST, Failure, Process
from results import Measurement, Row
from session import Session
from systems import dev

MQSC = [
    "ALTER QMGR MAXHANDS(20000)",
    "DEFINE QMODEL(BENCH.TEMPORARY) SHARE",
    "DEFINE QMODEL(BENCH.PERMANENT) SHARE DEFTYPE(PERMDYN)",
    "SET AUTHREC PROFILE('BENCH.*') OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(DSP,INQ,PUT)",
]
# The flag that varies, its two values, and the flags that stay.
PAIRS = {
    "connections": ("--senders", 100, 10_000, "--workload=put-get --queues=10"),
    "queues": ("--queues", 10, 10_000, "--workload=put-get --senders=10"),
    "getters": ("--receivers", 10, 1_000, "--workload=one-way --senders=10 --queues=1"),
}
SIZES_KB = 20, 200, 2000
IDLE_CONNECTIONS = 10_000


def pair(name: str, session: Session) -> Iterator[Measurement]:
    flag, few, many, rest = PAIRS[name]
    for count in few, many:
        # By the end of the warm-up, every connection and queue has had a message.
        warmup_s = 0.5 + many / session.rate
        flags = f"{rest} {flag}={count} --rate={session.rate} --warmup={warmup_s}"
        row = generate(session, flags, session.seconds / 2)
        if row["per_s"] < 0.95 * session.rate:
            raise Failure(f"{count} {name} reached only {row['per_s']:.0f} a second; lower --rate")
        yield f"{name} {count}", "quaymaster", row


def idle(session: Session) -> Iterator[Measurement]:
    flags = "--workload=put-get --senders=1 --rate=10 --warmup=1"
    without, beside = (generate(session, f"{flags} --idle={n}", 1) for n in (0, IDLE_CONNECTIONS))
    each_kb = (beside["rss_mb"] - without["rss_mb"]) * 1000 / IDLE_CONNECTIONS
    yield f"idle {IDLE_CONNECTIONS}", "quaymaster", {"rss_mb": beside["rss_mb"], "each_kb": each_kb}


def sizes(session: Session) -> Iterator[Measurement]:
    for kind, persistence in ("np", ""), ("p", "--persistent"):
        for size_kb in SIZES_KB:
            size = size_kb * 1024
            flags = f"--workload=put-get --senders=2 --size={size} {persistence}"
            row = generate(session, f"{flags} --warmup={session.seconds / 10}", session.seconds / 4)
            row["byte_ns"] = row["server_us"] * 1000 / size
            yield f"size-{kind} {size_kb} KB", "quaymaster", row


def generate(session: Session, flags: str, seconds: float) -> Row:
    """Measures a fresh server under a load that comes over TCP, as the user `app`."""
    model = "BENCH.PERMANENT" if "--persistent" in flags else "BENCH.TEMPORARY"
    command = [session.binary, "bench", "-c", "--json", f"--model={model}", f"--seconds={seconds}"]
    env = {"MQSERVER": f"DEV.APP.SVRCONN/TCP/{HOST}({session.port})"}
    with (
        session.folder() as folder,
        dev(session, folder, MQSC) as server,
        Process([*command, *flags.split()], folder / "client.log", env, talks=True) as load,
    ):
        load.expect("Measuring")
        first = clocks(server, load)
        load.expect("Checking")
        last = clocks(server, load)
        report = json.loads(load.expect("{"))
        load.finish()
    # The clocks are read a little after each line, so the count is scaled to their interval.
    count = report["per_second"] * (last["time"] - first["time"])
    latency = {f"{name}_us": report["latency_us"][name] for name in ("p50", "p99")}
    return {**between({**first, "count": 0}, {**last, "count": count}), **latency}
