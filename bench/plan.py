"""The workloads by name, and the order in which they run."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import brokers
import floors
import scale
from fan_out import fan_out
from results import Measurement, Results
from serial import serial
from session import Session

Step = Callable[[Session], Iterator[Measurement]]

ON_EACH_SYSTEM: dict[str, Callable[[str, Session], Iterator[Measurement]]] = {
    "rr-np": partial(brokers.request_reply, "rr-np"),
    "rr-p": partial(brokers.request_reply, "rr-p"),
    "deep": brokers.deep,
}
ONCE: dict[str, Step] = {
    "echo-np": partial(floors.echo, "rr-np"),
    "echo-p": partial(floors.echo, "rr-p"),
    "tls": brokers.tls,
    **{name: partial(scale.pair, name) for name in scale.PAIRS},
    "idle": scale.idle,
    "sizes": scale.sizes,
    "fan-out": fan_out,
    "limits": floors.limits,
    "serial": serial,
}
GROUPS = {"echo": ["echo-np", "echo-p"], "scale": [*scale.PAIRS, "idle", "sizes", "fan-out"]}
# A machine's speed wanders, so cases that are compared run next to each other.
DEFAULT = ["rr-np", "tls", "echo-np", "rr-p", "echo-p", "deep", *GROUPS["scale"], "limits"]
ORDER = [*DEFAULT, "serial"]
# These are compared with Quaymaster's figures in another workload.
BASELINES = {"tls": "rr-np", "echo-np": "rr-np", "echo-p": "rr-p"}


def steps(names: Sequence[str], systems: Sequence[str], known: Results) -> dict[str, Step]:
    chosen = {member for name in names for member in GROUPS.get(name, [name])}
    baselines = {BASELINES[name] for name in chosen if name in BASELINES}
    planned: dict[str, Step] = {}
    for name in ORDER:
        if name in ONCE and name in chosen:
            planned[name] = ONCE[name]
        if name in ON_EACH_SYSTEM:
            wanted = list(systems) if name in chosen else []
            if name in baselines and not known.row(f"{name} x32", "quaymaster"):
                wanted.append("quaymaster")
            for system in wanted:
                planned[f"{name} on {system}"] = partial(ON_EACH_SYSTEM[name], system)
    return planned
