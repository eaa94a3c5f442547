"""Starting, measuring and ending other programs."""

import contextlib
import ctypes
import mmap
import os
import select
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"
PATIENCE_S = 600
TICK_S = 1 / os.sysconf("SC_CLK_TCK")
PR_SET_PDEATHSIG = 1

Command = Sequence[object]
Variables = Mapping[str, object]


class Failure(Exception):
    """A case could not be measured. The others go on."""


def environment(variables: Variables | None) -> dict[str, str]:
    return {**os.environ, **{name: str(value) for name, value in (variables or {}).items()}}


def run(*command: object, cwd: Path | None = None, env: Variables | None = None) -> str:
    """Runs a command that must succeed, and returns what it printed."""
    done = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=cwd,
        env=environment(env),
    )
    if done.returncode:
        raise Failure(f"{command[0]} failed:\n{done.stdout[-3000:]}")
    return done.stdout


def cpu_ns(pid: int) -> int:
    """The processor time of all of a process's threads, past and present."""
    return time.clock_gettime_ns(~pid << 3 | 2)  # As clock_getcpuclockid numbers its clock.


class Process:
    """A child and its descendants. They die when the block ends, or when this program is killed."""

    def __init__(
        self, command: Command, log: Path, env: Variables | None = None, talks: bool = False
    ) -> None:
        """One that `talks` is read with `next_line`. The output of any other goes to the log."""
        prctl = ctypes.CDLL(None).prctl
        self.log = log
        self.started = time.monotonic()
        with open(log, "a") as output:
            self.child = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE if talks else subprocess.DEVNULL,
                stdout=subprocess.PIPE if talks else output,
                stderr=subprocess.STDOUT if talks else output,
                text=True,
                cwd=log.parent,
                env=environment(env),
                start_new_session=True,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pid in self.tree():
            with contextlib.suppress(ProcessLookupError), open(os.pidfd_open(pid)) as handle:
                signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
                select.select([handle], [], [])  # Its ports and locks are free only once it is gone
        self.child.wait()

    def tree(self) -> dict[int, list[str]]:
        """The fields of /proc/PID/stat that follow the name, for each process."""
        stats = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                stats[int(name)] = Path(f"/proc/{name}/stat").read_text().rpartition(")")[2].split()
        family = [self.child.pid] if self.child.returncode is None else []
        for parent in family:
            family += [pid for pid, fields in stats.items() if int(fields[1]) == parent]
        return {pid: stats[pid] for pid in family}

    def usage(self) -> tuple[float, float]:
        """CPU microseconds, of all threads and children, and resident megabytes."""
        cpu_us = rss_mb = 0.0
        for pid, fields in self.tree().items():
            with contextlib.suppress(OSError):
                ended_children_s = (int(fields[13]) + int(fields[14])) * TICK_S
                cpu_us += cpu_ns(pid) / 1e3 + ended_children_s * 1e6
                rss_mb += int(fields[21]) * mmap.PAGESIZE / 1e6
        return cpu_us, rss_mb

    def jit_s(self) -> float:
        """CPU seconds of a JVM's compiler threads; zero for any other program."""
        ticks = 0
        for thread in Path(f"/proc/{self.child.pid}/task").glob("*/stat"):
            with contextlib.suppress(OSError):
                name, _, fields = thread.read_text().rpartition(")")
                ticks += sum(map(int, fields.split()[11:13])) if "CompilerThre" in name else 0
        return ticks * TICK_S

    def next_line(self, prefix: str) -> str | None:
        """The next line that starts so, or None at the end. Those before it go to the log."""
        assert self.child.stdout
        watchdog = threading.Timer(PATIENCE_S, self.child.kill)
        watchdog.start()
        try:
            for line in self.child.stdout:
                if line.startswith(prefix):
                    return str(line)
                with open(self.log, "a") as log:
                    log.write(line)
            return None
        finally:
            watchdog.cancel()

    def expect(self, prefix: str) -> str:
        line = self.next_line(prefix)
        if line is None:
            raise self.failure("the load stopped early")
        return line

    def finish(self) -> None:
        if self.next_line("{") or self.child.wait():
            raise self.failure("the load failed")

    def failure(self, problem: str) -> Failure:
        ending = self.log.read_text(errors="replace")[-3000:]
        return Failure(f"{problem}; {self.log.name} ends:\n{ending}")


class Server(Process):
    start_s: float


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextlib.contextmanager
def serve(command: Command, log: Path, port: int, env: Variables | None = None) -> Iterator[Server]:
    """Starts a server and waits until its port accepts."""
    if accepts(port):
        raise Failure(f"port {port} is in use; choose others with --port")
    with Server(command, log, env) as server:
        while not accepts(port):
            if server.child.poll() is not None or time.monotonic() > server.started + PATIENCE_S:
                raise server.failure("the server did not start")
            time.sleep(0.005)
        server.start_s = time.monotonic() - server.started
        yield server
