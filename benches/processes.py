"""Starting servers, waiting for them, and reading their use of memory and CPU."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def wait_for_quiet_disk() -> None:
    """Until syncs have been prompt for half a second, or else for half a minute.

    A disk takes seconds to free the files of the last measurement, and meanwhile stalls the syncs of the next.
    """
    os.sync()
    began = quiet_since = time.monotonic()
    with tempfile.TemporaryFile() as file:
        while (asked := time.monotonic()) < min(quiet_since + 0.5, began + 30):
            os.pwrite(file.fileno(), b"x", 0)
            os.fsync(file.fileno())
            if time.monotonic() - asked > 0.02:
                quiet_since = time.monotonic()
            time.sleep(0.01)


@contextlib.contextmanager
def running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    process: subprocess.Popen[bytes] = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def until(probe: Callable[[], T], seconds: float = 120, pause: float = 0.05) -> T:
    """Asks until the answer is true. A server that does not listen yet counts as a no."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if answer := probe():
                return answer
        time.sleep(pause)
    raise TimeoutError(f"nothing came within {seconds} s")


def family(pid: int) -> list[int]:
    """The process and its descendants."""
    children = [
        int(child)
        for file in Path(f"/proc/{pid}/task").glob("*/children")
        for child in file.read_text().split()
    ]
    return [pid, *(descendant for child in children for descendant in family(child))]


def memory_mib(pid: int, field: str = "VmHWM") -> float:
    """Of the process and its descendants. `VmHWM` is the peak, `VmRSS` the present."""
    kib = 0
    for member in family(pid):
        with contextlib.suppress(OSError, IndexError):  # a script that has just ended
            kib += int(Path(f"/proc/{member}/status").read_text().split(f"{field}:")[1].split()[0])
    return kib / 1024


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def idle_cpu_percent(pid: int, seconds: int) -> float:
    """Of one core. The first second is for the work that has just ended to settle."""
    time.sleep(1)
    before = cpu_seconds(pid)
    time.sleep(seconds)
    return 100 * (cpu_seconds(pid) - before) / seconds
