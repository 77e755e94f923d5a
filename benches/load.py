"""The one load generator, so that jobgate and its peers get the same client and the same body."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVELOPE = HERE / "hello.xml"


@dataclass(frozen=True)
class Load:
    requests: int
    seconds: float
    errors: int
    p50_ms: float
    p99_ms: float

    @property
    def per_second(self) -> float:
        """Only the calls that succeeded count."""
        return (self.requests - self.errors) / self.seconds


def load(
    url: str, connections: int, seconds: int, body: Path = ENVELOPE, headers: tuple[str, ...] = ()
) -> Load:
    """Posts `body` again and again on each connection. A header is `Name: value`."""
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "20s"]
    command += ["-s", str(HERE / "post.lua"), url, "--", str(body), *headers]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return Load(**json.loads(output.splitlines()[-1]))
