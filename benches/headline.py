"""jobgate beside Restate and webhook, with sync to disk, both stylesheets and history on."""

import time

from .gateway import Gateway, gateway
from .load import load
from .peers import Durable, restate, webhook
from .processes import memory_mib
from .table import header, mib, milliseconds, rate, row


def finished_per_second(server: Gateway, path: str, seconds: int) -> tuple[float, float]:
    """Orders accepted a second, and orders finished a second until none is left."""
    before, started = server.succeeded(), time.monotonic()
    accepted = load(server.url + path, 64, seconds)
    server.wait_until_idle()
    return accepted.per_second, (server.succeeded() - before) / (time.monotonic() - started)


def measure(server: Gateway, seconds: int) -> Durable:
    """The same loads, in the same order, as Restate gets."""
    load(f"{server.url}/three", 64, 3)
    alone, together = load(f"{server.url}/three", 1, seconds), load(f"{server.url}/three", 64, seconds)
    accepted, finished = finished_per_second(server, "/one", seconds)
    return Durable(accepted, finished, together.per_second, alone.p50_ms, memory_mib(server.pid))


def run(seconds: int) -> None:
    with gateway("headline.xml") as server:
        ours = measure(server, seconds)
    peer = restate.measure(seconds)
    with gateway("headline.xml") as server:
        our_shell = load(f"{server.url}/shell", 16, seconds).per_second
    peer_shell = webhook.measure(seconds)

    header("Work", "jobgate", "Peer", "Ratio")
    for work, name, mine, theirs in [
        ("Async accepted, 64 connections", "Restate", ours.accepted_per_second, peer.accepted_per_second),
        ("Async finished, 1 step", "Restate", ours.finished_per_second, peer.finished_per_second),
        ("Sync, 3 steps, 64 connections", "Restate", ours.calls_per_second, peer.calls_per_second),
        ("Sync shell job, 16 connections", "webhook", our_shell, peer_shell),
    ]:
        row(work, rate(mine), f"{name} {rate(theirs)}", f"{mine / theirs:.2f}x")
    for work, show, mine, theirs in [
        ("Sync, 3 steps, 1 connection, median", milliseconds, ours.median_ms, peer.median_ms),
        ("Peak memory", mib, ours.peak_mib, peer.peak_mib),
    ]:
        row(work, show(mine), f"Restate {show(theirs)}", f"1/{theirs / mine:.1f}")
