"""Gateways on one PostgreSQL database that syncs each commit."""

import contextlib
import time

from .gateway import Gateway, gateway
from .headline import finished_per_second
from .peers import restate
from .postgres import Postgres, postgres
from .processes import until
from .table import expect, goal_row, goals_header, rate

# A node runs 30 scripts at once, and each script of `waiting.xml` takes half a second.
WAITS_PER_NODE_SECOND = 60


def wait_until_ended(nodes: list[Gateway], orders: int) -> None:
    until(lambda: sum(node.metric("jobgate_orders_ended_total") for node in nodes) >= orders)


def waiting_jobs_per_second(database: Postgres, count: int, seconds: int) -> float:
    """All orders come in through the first node, and are queued before the clock starts."""
    store, orders = database.fresh_store(), WAITS_PER_NODE_SECOND * count * 2 * seconds
    # The clock stops while all nodes are still busy, since one straggler would add half a second.
    queued = orders + WAITS_PER_NODE_SECOND * count
    with contextlib.ExitStack() as stack:
        nodes = [stack.enter_context(gateway("waiting.xml", *store)) for _ in range(count)]
        nodes[0].command('<modify_job job="wait" cmd="stop"/>')
        nodes[0].run_commands(['<add_order job_chain="wait"/>'] * queued)
        started = time.monotonic()
        nodes[0].command('<modify_job job="wait" cmd="unstop"/>')
        wait_until_ended(nodes, orders)
        took = time.monotonic() - started
        wait_until_ended(nodes, queued)
        expect(sum(node.succeeded() for node in nodes) == queued, "not every order succeeded once")
    return orders / took


def run(seconds: int) -> None:
    with postgres() as database:
        with gateway("headline.xml", *database.fresh_store()) as node:
            node.calls("/three", 64, 1)
            _, ours = finished_per_second(node, "/one", seconds)
            expect(not node.metric('jobgate_orders_ended_total{outcome="failed"}'), "orders failed")
        one, three = (waiting_jobs_per_second(database, count, seconds) for count in (1, 3))
    theirs = restate.measure(seconds).finished_per_second

    goals_header()
    for work, mine, base, name, factor in [
        ("One node, async finished, 1 step", ours, theirs, "Restate", 2),
        ("Three nodes, scripts that wait half a second", three, one, "one node", 2.7),
    ]:
        measured, goal = f"{rate(mine)}, {mine / base:.2f}x", f"{factor}x {name} ({rate(base)})"
        goal_row(work, measured, goal, mine >= factor * base)
