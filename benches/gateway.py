"""The release build, on a fresh data folder, with its default settings."""

import contextlib
import os
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from .load import HERE
from .processes import running, until

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target"))
BINARY = TARGET / "release/jobgate"


@dataclass(frozen=True)
class Gateway:
    url: str
    pid: int
    folder: Path

    def call(self, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None) -> bytes:
        """A GET, or a POST if there is a body. An error status raises."""
        request = urllib.request.Request(
            self.url + path, body, {"Content-Type": "text/xml", **(headers or {})}
        )
        with urllib.request.urlopen(request, timeout=300) as response:
            answer: bytes = response.read()
        return answer

    def metric(self, prefix: str) -> float:
        """The sum of the series whose lines start so."""
        lines = self.call("/metrics").decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(prefix))

    def succeeded(self) -> float:
        return self.metric('jobgate_orders_ended_total{status="succeeded"}')

    def wait_until_idle(self) -> None:
        until(
            lambda: self.metric("jobgate_orders_ended_total") >= self.metric("jobgate_orders_added_total"),
            600,
        )


@contextlib.contextmanager
def gateway(config: str, *arguments: str, files: Mapping[str, str] | None = None) -> Iterator[Gateway]:
    """`config` names a file in `configs/`; `files` are written beside the copy of it that is served."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, text in {"scheduler.xml": (HERE / "configs" / config).read_text(), **(files or {})}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        command = [str(BINARY), "serve", "--port", "0", *arguments]
        with (
            (folder / "log").open("w") as log,
            running(command, cwd=folder, stdout=subprocess.PIPE, stderr=log) as process,
        ):
            line = process.stdout.readline().decode() if process.stdout else ""
            if not line.startswith("listening on "):
                raise RuntimeError((folder / "log").read_text())
            yield Gateway(line.split()[-1], process.pid, folder)
