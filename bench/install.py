"""Downloads the peers and the clients, once."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from process import run

ARTEMIS, RABBITMQ = "2.44.0", "4.2.5"
CLIENTS = {
    "artemis": f"org.apache.activemq:artemis-jms-client:{ARTEMIS}",
    "rabbitmq": "com.rabbitmq:amqp-client:5.39.0",
    "quaymaster": "com.ibm.mq:com.ibm.mq.allclient:10.0.1.0",
}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "quaymaster-bench"


def cached(name: str, install: Callable[[Path], object]) -> Path:
    folder = CACHE / name
    if not (folder / ".installed").exists():
        print("installing", name, file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        install(folder)
        (folder / ".installed").touch()
    return folder


def maven(folder: Path, *arguments: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    places = f"-Dmaven.repo.local={CACHE}/maven", f"-DoutputDirectory={folder}"
    run("mvn", "-B", "-q", *places, *arguments, cwd=folder)


def conda(package: str) -> Path:
    def install(folder: Path) -> None:
        channel = "--override-channels", "-c", "conda-forge"
        run("micromamba", "create", "-qy", "-r", CACHE / "mamba", "-p", folder, *channel, package)

    return cached(package.replace("=", "-"), install)


def artemis_home() -> Path:
    def install(home: Path) -> None:
        artifact = f"org.apache.activemq:apache-artemis:{ARTEMIS}:tar.gz:bin"
        maven(home, "dependency:copy", f"-Dartifact={artifact}")
        run("tar", "xzf", *home.glob("*.tar.gz"), "--strip-components=1", cwd=home)

    return cached(f"apache-artemis-{ARTEMIS}", install)


def client_jars(system: str) -> str:
    """The class path of a system's Java client."""
    group, artifact, version = CLIENTS[system].split(":")

    def install(folder: Path) -> None:
        folder.mkdir(parents=True)
        (folder / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>bench</groupId>"
            "<artifactId>bench</artifactId><version>1</version><dependencies><dependency>"
            f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
            f"<version>{version}</version></dependency></dependencies></project>"
        )
        maven(folder, "dependency:copy-dependencies")

    folder = cached(f"{artifact}-{version}", install)
    return f"{folder}/*"
