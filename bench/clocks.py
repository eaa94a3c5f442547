"""What a server and its load have used, at one moment and between two."""

import time

from process import Process
from results import Row


def clocks(server: Process, load: Process) -> Row:
    now = time.monotonic()
    server_us, rss_mb = server.usage()
    return {"time": now, "server_us": server_us, "client_us": load.usage()[0], "rss_mb": rss_mb}


def between(first: Row, last: Row) -> Row:
    """The cost of each trip or message. Both moments have a `count` of those."""
    count = max(1, last["count"] - first["count"])
    return {
        "per_s": count / (last["time"] - first["time"]),
        "rss_mb": last["rss_mb"],
        **{clock: (last[clock] - first[clock]) / count for clock in ("server_us", "client_us")},
    }
