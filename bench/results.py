"""The figures of one or more runs, and their JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

PEERS = "artemis", "rabbitmq"

Row = dict[str, float]
# A case, the system that it ran on, and its figures.
Measurement = tuple[str, str, Row]


@dataclass
class Results:
    # A description of each run, by the second at which it started. A row's `run` is that second.
    runs: dict[str, str] = field(default_factory=dict)
    cases: dict[str, dict[str, Row]] = field(default_factory=dict)

    def row(self, case: str, system: str) -> Row | None:
        return self.cases.get(case, {}).get(system)

    def add(self, case: str, system: str, row: Row) -> None:
        self.cases.setdefault(case, {})[system] = row

    def load(self, path: Path) -> None:
        """Adds a file's rows, in place of any for the same case and system."""
        saved = Results(**json.loads(path.read_text()))
        self.runs |= saved.runs
        for case, systems in saved.cases.items():
            self.cases.setdefault(case, {}).update(systems)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    def descriptions(self) -> list[str]:
        """Of the runs that still have a row."""
        used = {str(row["run"]) for systems in self.cases.values() for row in systems.values()}
        return [text for run, text in self.runs.items() if run in used]
