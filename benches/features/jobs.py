"""Jobs that call services, read their answers, and stay warm."""

import contextlib
import json
import subprocess
from collections.abc import Iterator

from ..gateway import JSON, Gateway, gateway, jobgate
from ..headline import finished_per_second
from ..inputs import dense_json
from ..load import ENVELOPE, HERE
from ..peers import webhook
from ..processes import idle_cpu_percent, until
from ..table import duration, expect, goal_row, milliseconds, rate
from ..timing import median_time

FILTERS = {
    "select": '[.items[] | select(.state.name == "s3") | .id] | add',
    "group": ".items | group_by(.state.name) | map(length)",
}
WAITING = 10_000


@contextlib.contextmanager
def caller() -> Iterator[Gateway]:
    """A gateway whose jobs call a second one, which serves a file."""
    with gateway("mock.xml", files={"site/export.json": '{"export": {"id": 7, "phase": "busy"}}'}) as mock:
        config = (HERE / "configs/calls.xml").read_text().replace("MOCK", mock.url)
        with gateway("calls.xml", files={"scheduler.xml": config}) as server:
            yield server


def http_and_extract(seconds: int) -> None:
    with caller() as server:
        order = json.loads(server.call("/fetch", b"{}", JSON | {"Prefer": "wait=30"}))
        expect(order["params"].get("phase") == "busy", f"nothing was extracted: {order}")
        _, finished = finished_per_second(server, "/fetch", seconds)
        server.expect_succeeded(server.metric("jobgate_orders_added_total"))
    goal_row("`<http>` and a jq `<extract>`, finished", rate(finished), "5,000/s", finished >= 5000)


def waiting_to_retry(seconds: int) -> None:
    with caller() as server:
        server.run_commands(['<add_order job_chain="poll"/>'] * WAITING)
        until(lambda: server.metric("jobgate_steps_total") >= WAITING)
        idle = idle_cpu_percent(server.pid, seconds)
        expect(server.metric("jobgate_orders{") == WAITING, "the orders are not all waiting")
    goal_row("10,000 orders waiting to retry", f"{idle:.1f}% of a core", "idle: under 1%", idle < 1)


def compare_with_jq(name: str, expression: str, document: bytes) -> None:
    results: list[bytes] = []
    ours = median_time(lambda: results.append(jobgate("query", "--jq", expression, given=document)), 3)
    theirs = median_time(
        lambda: results.append(subprocess.check_output(["jq", expression], input=document)), 3
    )
    expect(json.loads(results[0]) == json.loads(results[-1]), f"jq has another result for {expression}")
    goal_row(f"jq on 10 MB: {name}", duration(ours), f"the jq command's {duration(theirs)}", ours <= theirs)


def jq(_seconds: int) -> None:
    document = dense_json(10_000_000)
    for name, expression in FILTERS.items():
        compare_with_jq(name, expression, document)


def saxon(seconds: int) -> None:
    with gateway("saxon.xml", files={"shout.xslt": (HERE / "configs/shout.xslt").read_text()}) as server:
        expect(b"WORLD, MONDE" in server.call("/shout", ENVELOPE.read_bytes()), "Saxon has not run")
        server.calls("/shout", 1, 3)  # warms the JIT
        median = server.calls("/shout", 1, seconds).p50_ms
    goal_row(
        "Sync call with a warm Saxon step on 1 KB, median", milliseconds(median), "under 2 ms", median < 2
    )


def worker(seconds: int) -> None:
    program = (HERE.parent / "samples/worker/count.py").read_text()
    with gateway("worker.xml", files={"count.py": program}) as server:
        order = json.loads(server.call("/count", b'{"text": "one two three"}', JSON))
        expect(order["params"].get("words") == "3", f"the worker has not counted: {order}")
        ours = server.calls("/count", 16, seconds).per_second
    theirs = webhook.measure(seconds)
    measured, goal = f"{rate(ours)}, {ours / theirs:.1f}x", f"4x webhook ({rate(theirs)})"
    goal_row("Sync Python `<worker>`, 16 connections", measured, goal, ours >= 4 * theirs)


MEASURES = (http_and_extract, waiting_to_retry, jq, saxon, worker)
