"""Time and memory as the payload grows."""

import functools
from collections.abc import Callable

from .. import inputs
from ..gateway import Gateway, gateway
from ..postgres import Stores
from ..processes import memory_mib
from ..table import attempt, duration, expect, header, mib, row, verdict
from ..timing import median_time
from . import interfaces
from .interfaces import RoundTrip

Interface = Callable[[Gateway, bytes], RoundTrip]
Shape = Callable[[int], bytes]

XML: dict[str, Shape] = {
    "text": functools.cache(inputs.text_xml),
    "markup": functools.cache(inputs.dense_xml),
}
JSON: dict[str, Shape] = {
    "text": inputs.text_json,
    "markup": inputs.dense_json,
    "parameter": inputs.scan_json,
}
INTERFACES: dict[str, tuple[Interface, dict[str, Shape]]] = {
    "SOAP": (interfaces.soap, XML),
    "JSON": (interfaces.json, JSON),
    "XML commands": (interfaces.commands, XML),
    "Raw TCP": (interfaces.raw_tcp, XML),
    "Console": (interfaces.console, XML),
    "Command line": (interfaces.command_line, XML),
}
REPEATS = {1000: 15, 100_000: 9, 10_000_000: 2}
# Twelve times for ten times the input, twice over.
MOST_GROWTH = 144


def measure(server: Gateway, round_trip: RoundTrip, repeats: int) -> tuple[float, float]:
    """The median time of the repeats, and the gateway's peak memory before them."""
    before, answer = server.succeeded(), round_trip()
    peak = memory_mib(server.pid)
    expect(inputs.LAST.encode() in answer, f"the payload did not come back: {answer[-500:]!r}")
    seconds = median_time(round_trip, repeats)
    server.expect_succeeded(before + 1 + repeats)
    return seconds, peak


def grow(work: tuple[str, ...], server: Gateway, interface: Interface, shape: Shape) -> None:
    figures = [measure(server, interface(server, shape(size)), count) for size, count in REPEATS.items()]
    (small, _), (medium, _), (large, _) = figures
    growth = max(medium / small, large / medium)
    cells = [f"{duration(seconds)}, {mib(peak)}" for seconds, peak in figures]
    is_met = growth <= MOST_GROWTH and figures[2][1] <= MOST_GROWTH * figures[1][1]
    row(*work, *cells, f"{growth:.0f}x", verdict(is_met))


def run(stores: Stores) -> None:
    goal = f"Time for 100x the input; goal: {MOST_GROWTH}x"
    header("Round trip", "Payload", "Store", "1 KB", "100 KB", "10 MB", goal, "Met")
    for name, (interface, shapes) in INTERFACES.items():
        for kind, shape in shapes.items():
            for store, fresh in stores.items():
                with attempt(f"{name}, {kind}, {store}"), gateway("plain.xml", *fresh()) as server:
                    grow((name, kind, store), server, interface, shape)
