"""Reading, adding and running with few and with very many orders in the store."""

import functools
import json
from dataclasses import dataclass, field

from ..gateway import JSON, Gateway, gateway, jobgate
from ..load import ENVELOPE
from ..postgres import Stores
from ..processes import memory_mib
from ..table import attempt, duration, expect, header, mib, row, verdict
from ..timing import Work, median_time, timed
from .interfaces import send_raw

FEW, MANY = 10_000, 1_000_000
ORDER = (
    '<add_order job_chain="busy" title="Order {0}"><params><param name="n" value="{0}"/></params></add_order>'
)
SEARCHES = [
    "",
    "?status=failed",
    "?status=succeeded",
    "?job_chain=busy",
    "?id=o7",
    "?title=none",
    "?param=n=7",
]
PAGES = ["", "chains", "chain?chain=busy", "jobs", "job?job=busy", "services", "service?path=/busy", "starts"]
PAGES += ["deliveries", "system", "expressions", *(f"orders{search}" for search in SEARCHES)]
API = ["overview", "jobs/busy", "chains", "orders/o7", *(f"orders{search}" for search in SEARCHES)]
COMMANDS = ["<show_history order='o7'/>", "<show_history job='busy'/>", "<show_state/>"]


@dataclass
class Figures:
    adding: float = 0
    running: float = 0
    peak_mib: float = 0
    # For each kind of read, the slowest one's time and name.
    reads: dict[str, tuple[float, str]] = field(default_factory=dict)


def slowest(reads: dict[str, Work]) -> tuple[float, str]:
    return max((median_time(read, 3), name) for name, read in reads.items())


def time_reads(server: Gateway) -> dict[str, tuple[float, str]]:
    order, history = json.loads(server.call("/api/orders/o7")), COMMANDS[0].encode()
    pages = [*PAGES, f"order?run={order['history_id']}"]
    expect(b"Order 7" in server.call(f"/console/{pages[-1]}"), "the console does not show the order")
    expect(b"Order 7" in send_raw(server, history), "show_history does not show the order")
    kinds: dict[str, dict[str, Work]] = {
        "console page": {f"/{page}": functools.partial(server.call, f"/console/{page}") for page in pages},
        "API read": {path: functools.partial(server.call, f"/api/{path}") for path in API},
        "XML command": {xml: functools.partial(server.command, xml) for xml in COMMANDS},
        "other call": {
            "SOAP": lambda: server.call("/empty", ENVELOPE.read_bytes()),
            "JSON": lambda: server.call("/empty", b"{}", JSON),
            "raw TCP": lambda: send_raw(server, history),
            "order list": lambda: jobgate("order", "list", "--url", server.url),
        },
    }
    return {kind: slowest(reads) for kind, reads in kinds.items()}


def measure(store: tuple[str, ...], count: int) -> Figures:
    orders, figures = [ORDER.format(number) for number in range(count)], Figures()
    # Only one has a chosen id, since each such id costs a round trip to PostgreSQL.
    orders[7] = orders[7].replace(" title", ' id="o7" title')
    with gateway("plain.xml", *store) as server:
        server.command('<modify_job job="busy" cmd="stop"/>')
        figures.adding = timed(lambda: server.run_commands(orders))
        expect(server.metric("jobgate_orders{") == count, "the orders are not all queued")
        figures.reads |= {f"queued, slowest {kind}": read for kind, read in time_reads(server).items()}
        before = server.succeeded()
        server.command('<modify_job job="busy" cmd="unstop"/>')
        figures.running = timed(lambda: server.expect_succeeded(before + count))
        figures.reads |= {f"in history, slowest {kind}": read for kind, read in time_reads(server).items()}
        figures.peak_mib = memory_mib(server.pid)
    return figures


def report(store: str, few: Figures, many: Figures) -> None:
    for work, show, small, large in [
        ("adding them", duration, few.adding, many.adding),
        ("running them", duration, few.running, many.running),
        ("peak memory", mib, few.peak_mib, many.peak_mib),
    ]:
        measured = f"{show(large)}, {large / small:.3g}x"
        row(f"{store}: {work}", show(small), measured, "at most 144x", verdict(large <= 144 * small))
    for work, (seconds, name) in many.reads.items():
        measured = f"{duration(seconds)}: `{name}`"
        row(
            f"{store}: {work}", duration(few.reads[work][0]), measured, "under 50 ms", verdict(seconds < 0.05)
        )


def run(stores: Stores) -> None:
    header("Work", f"{FEW:,} orders", f"{MANY:,} orders", "Goal", "Met")
    for store, fresh in stores.items():
        with attempt(f"{store}: many orders"):
            report(store, measure(fresh(), FEW), measure(fresh(), MANY))
