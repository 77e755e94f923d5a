"""The release build, on a fresh data folder, with its default settings."""

import contextlib
import http.client
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .load import ENVELOPE, HERE, Load, load
from .processes import running, until, wait_for_quiet_disk
from .table import expect

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target"))
BINARY = Path(os.environ.get("JOBGATE_PROGRAM", TARGET / "release/jobgate"))
JSON = {"Content-Type": "application/json"}
FILLING_CONNECTIONS = 250


@dataclass(frozen=True)
class Reply:
    status: int
    retry_after: str | None
    body: bytes


@dataclass(frozen=True)
class Gateway:
    url: str
    pid: int
    folder: Path
    startup_seconds: float
    # Of the last port: the one for TLS, if there are two.
    last_url: str

    def stop(self) -> None:
        """Lets it end in good order. Otherwise it is killed."""
        os.kill(self.pid, signal.SIGTERM)
        os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)

    def request(
        self, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """A GET, or a POST if there is a body."""
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=300)
        with contextlib.closing(connection):
            method = "GET" if body is None else "POST"
            # A refusal can come, and close the connection, before the whole body has been sent.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body, {"Content-Type": "text/xml", **(headers or {})})
            response = connection.getresponse()
            return Reply(response.status, response.getheader("Retry-After"), response.read())

    def call(self, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None) -> bytes:
        """As `request`, but an error status raises."""
        reply = self.request(path, body, headers)
        expect(reply.status < 300, f"{path} answered {reply.status}: {reply.body[:500]!r}")
        return reply.body

    def command(self, xml: str) -> bytes:
        answer = self.call("/", xml.encode())
        expect(b"<ERROR" not in answer, f"{xml[:80]} was refused: {answer[-500:]!r}")
        return answer

    def run_commands(self, commands: Sequence[str]) -> None:
        """Many batches at once, since the commands of one batch wait for each other's commits."""
        size = min(100, 1 + len(commands) // FILLING_CONNECTIONS)

        def send(start: int) -> None:
            self.command(f"<commands>{''.join(commands[start : start + size])}</commands>")

        with ThreadPoolExecutor(FILLING_CONNECTIONS) as pool:
            list(pool.map(send, range(0, len(commands), size)))

    def calls(
        self, path: str, connections: int, seconds: int, body: Path = ENVELOPE, headers: tuple[str, ...] = ()
    ) -> Load:
        """A load on a synchronous service, in which each call must have been an order that succeeded."""
        before = self.succeeded()
        result = load(self.url + path, connections, seconds, body, headers)
        expect(result.requests > 0 and not result.errors, f"{path}: {result}")
        expect(self.succeeded() - before >= result.requests, f"{path} answered with no order that succeeded")
        return result

    def metric(self, prefix: str) -> float:
        """The sum of the series whose lines start so."""
        lines = self.call("/metrics").decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(prefix))

    def succeeded(self) -> float:
        return self.metric('jobgate_orders_ended_total{outcome="succeeded"}')

    def wait_until_idle(self) -> None:
        until(
            lambda: self.metric("jobgate_orders_ended_total") >= self.metric("jobgate_orders_added_total"),
            600,
        )

    def expect_succeeded(self, count: float) -> None:
        """Waits until so many orders have ended since the start, all of them well."""
        until(lambda: self.metric("jobgate_orders_ended_total") >= count, 600)
        expect(self.succeeded() >= count, f"only {self.succeeded():,.0f} of {count:,.0f} orders succeeded")


@contextlib.contextmanager
def gateway(
    config: str, *arguments: str, files: Mapping[str, str] | None = None, cap_mib: int | None = None
) -> Iterator[Gateway]:
    """`config` names a file in `configs/`; `files` are written beside the copy of it that is served.

    Past `cap_mib`, the system refuses the gateway memory, which ends it.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, text in {"scheduler.xml": (HERE / "configs" / config).read_text(), **(files or {})}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        wait_for_quiet_disk()
        cap = ["prlimit", f"--data={cap_mib << 20}"] if cap_mib else []
        command, started = [*cap, str(BINARY), "serve", "--port", "0", *arguments], time.monotonic()
        with (
            (folder / "log").open("w") as log,
            running(command, cwd=folder, stdout=subprocess.PIPE, stderr=log) as process,
        ):
            lines = os.read(process.stdout.fileno(), 4096).decode().splitlines() if process.stdout else []
            expect(lines, (folder / "log").read_text())
            urls = [line.removeprefix("listening on ") for line in lines]
            server = Gateway(urls[0], process.pid, folder, time.monotonic() - started, urls[-1])
            expect(not server.metric("jobgate_configuration_errors"), (folder / "log").read_text())
            yield server


def jobgate(*arguments: str, given: bytes = b"") -> bytes:
    """What the program prints. It must end with exit code 0."""
    done = subprocess.run([str(BINARY), *arguments], input=given, capture_output=True, check=False)
    expect(done.returncode == 0, f"jobgate {arguments[0]}: {done.stderr[-500:]!r}")
    return done.stdout
