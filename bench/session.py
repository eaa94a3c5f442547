"""What the workloads of one run share."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from results import Results

SOURCES = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Session:
    binary: Path
    port: int
    warmup_s: int
    seconds: int
    messages: int
    rate: int
    scratch: Path
    results: Results

    @contextlib.contextmanager
    def folder(self) -> Iterator[Path]:
        """A fresh folder for one server."""
        os.sync()  # The last server's unwritten pages must not slow this one.
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield Path(folder)
