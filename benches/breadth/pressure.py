"""Small calls beside large or many others, and more calls than the gateway takes."""

import time
from collections.abc import Callable
from functools import partial

from ..gateway import JSON, Gateway, Reply, gateway
from ..inputs import dense_xml, envelope, scan_json, text_xml
from ..load import ENVELOPE, load
from ..postgres import Stores
from ..processes import memory_mib
from ..table import attempt, expect, goal_row, goals_header, mib, milliseconds, rate
from ..timing import meanwhile

LARGE = 10_000_000
# The default `max_queued` of a synchronous service is 1,000.
WAITING_CALLERS = 1200


def latency_row(work: str, p99_ms: float) -> None:
    goal_row(work, milliseconds(p99_ms), "99th percentile under 20 ms", p99_ms < 20)


def beside_large(server: Gateway, store: str, seconds: int) -> None:
    for kind, path, body, headers in (
        ("of text", "/empty", envelope(text_xml(LARGE)), {}),
        ("of markup", "/empty", envelope(dense_xml(LARGE)), {}),
        ("in one parameter", "/empty", scan_json(LARGE), JSON),
        ("of log", "/noisy", b"{}", JSON),
    ):
        with meanwhile(partial(server.call, path, body, headers), threads=2):
            small = server.calls("/empty", 4, seconds)
        latency_row(f"{store}: small calls beside two with 10 MB {kind}", small.p99_ms)


def beside_busy(server: Gateway, store: str, seconds: int) -> None:
    for kind, path in (("built-in jobs", "/busy"), ("scripts", "/shell")):
        with meanwhile(loader(server, path, seconds)):
            quiet = server.calls("/empty", 1, seconds - 1 or 1)
        latency_row(f"{store}: a quiet service beside 128 connections to {kind}", quiet.p99_ms)


def loader(server: Gateway, path: str, seconds: int) -> Callable[[], object]:
    return lambda: server.calls(path, 128, seconds)


def expect_refusals(replies: list[Reply]) -> None:
    refused = [reply for reply in replies if reply.status != 200]
    expect(refused, "nothing was refused")
    expect(all(reply.status == 503 and reply.retry_after for reply in refused), f"not a 503: {refused[0]}")


def peaks(server: Gateway, seconds: float) -> tuple[float, float]:
    """The peak memory after half of the time, and after all of it."""
    time.sleep(seconds / 2)
    half = memory_mib(server.pid)
    time.sleep(seconds / 2)
    return half, memory_mib(server.pid)


def overload_row(work: str, half: float, whole: float) -> None:
    measured = f"{mib(half)} at half time, {mib(whole)} at the end"
    goal_row(work, measured, "503 with `Retry-After`; flat: within 20%", whole <= 1.2 * half)


def too_many(server: Gateway, store: str, seconds: int) -> None:
    server.command('<modify_job job="shell" cmd="stop"/>')
    refusals: list[float] = []

    def flood() -> None:
        result = load(f"{server.url}/shell", WAITING_CALLERS, seconds + 2)
        refusals.append(result.errors / result.seconds)

    with meanwhile(flood):
        half, whole = peaks(server, seconds + 1)
        expect_refusals([server.request("/shell", ENVELOPE.read_bytes())])
        server.call("/empty", ENVELOPE.read_bytes())
    overload_row(f"{store}: 1,200 callers of a stopped job, refused at {rate(refusals[0])}", half, whole)


def too_large(server: Gateway, store: str, seconds: int) -> None:
    body = envelope(dense_xml(LARGE))
    replies: list[Reply] = []

    def call() -> None:
        reply = server.request("/empty", body)
        replies.append(Reply(reply.status, reply.retry_after, reply.body[:500]))

    with meanwhile(call, threads=24, pause=0.2):
        time.sleep(seconds)
        half = memory_mib(server.pid)
        time.sleep(seconds)
    expect_refusals(replies)
    server.expect_succeeded(max(1, sum(reply.status == 200 for reply in replies)))
    overload_row(f"{store}: 24 callers with 10 MB of markup each", half, memory_mib(server.pid))


def run(stores: Stores, seconds: int) -> None:
    goals_header()
    for measure in (beside_large, beside_busy, too_many, too_large):
        for store, fresh in stores.items():
            with attempt(f"{store}: {measure.__name__}"), gateway("plain.xml", *fresh()) as server:
                measure(server, store, seconds)
