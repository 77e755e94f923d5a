"""Memory over a long run of mixed calls, on SQLite."""

import contextlib
import functools
import statistics
import time
from pathlib import Path

from .breadth import interfaces
from .gateway import JSON, Gateway, gateway
from .inputs import dense_json, dense_xml, text_xml
from .load import ENVELOPE
from .processes import memory_mib
from .table import expect, goal_row, goals_header, mib
from .timing import Work, meanwhile

SAMPLES = 100


def refused(server: Gateway) -> None:
    expect(server.request("/empty", ENVELOPE.read_bytes()[:-30]).status >= 400, "broken XML was accepted")


def mixture(server: Gateway) -> list[tuple[Work, float]]:
    """Each kind of call, with the pause after it. The pauses keep the store to a few gigabytes."""
    post = functools.partial(server.call, body=ENVELOPE.read_bytes())
    return [
        (lambda: post("/empty"), 0.001),
        (lambda: post("/javascript"), 0.005),
        (lambda: post("/shell"), 0.02),
        (lambda: server.call("/split", b'{"items": [1, 2, 3, 4, 5, 6, 7, 8]}', JSON), 0.02),
        (lambda: refused(server), 0.02),
        (interfaces.json(server, dense_json(1000)), 0.002),
        (interfaces.raw_tcp(server, text_xml(1000)), 0.01),
        (interfaces.commands(server, dense_xml(100_000)), 0.5),
        (interfaces.soap(server, dense_xml(1_000_000)), 2),
        (lambda: server.call("/console/"), 0.5),
        (lambda: server.call("/api/orders?title=none"), 0.5),
    ]


def sample(server: Gateway, pause: float) -> tuple[float, int]:
    """Resident memory and open files."""
    time.sleep(pause)
    return memory_mib(server.pid, "VmRSS"), len(list(Path(f"/proc/{server.pid}/fd").iterdir()))


def run(seconds: int) -> None:
    with gateway("soak.xml") as server:
        with contextlib.ExitStack() as stack:
            for work, pause in mixture(server):
                stack.enter_context(meanwhile(work, pause=pause))
            memory, files = zip(*(sample(server, seconds / SAMPLES) for _ in range(SAMPLES)), strict=True)
        orders = server.metric("jobgate_orders_added_total")
        server.expect_succeeded(orders)

    goals_header()
    for name, show, samples in [("Memory", mib, memory), ("Open files", "{:.0f}".format, files)]:
        # The first fifth is for caches to fill.
        fifths = [statistics.median(samples[n : n + SAMPLES // 5]) for n in range(0, SAMPLES, SAMPLES // 5)]
        goal_row(
            f"{name} in each fifth of {seconds / 60:.3g} minutes and {orders:,.0f} orders, median",
            ", ".join(map(show, fifths)),
            "flat: the last within 10% of the second",
            fifths[-1] <= 1.1 * fifths[1],
        )
