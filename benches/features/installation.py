"""What a large JobScheduler installation has: many files, many scheduled orders, and JavaScript."""

import math
import time
from datetime import UTC, datetime
from xml.etree import ElementTree

from ..gateway import Gateway, gateway
from ..processes import idle_cpu_percent
from ..table import duration, expect, goal_row, rate
from ..timing import timed

JOB = '<job order="yes" tasks="2" timeout="60"><script language="shell">echo {}</script></job>'
CHAIN = '<job_chain><job_chain_node state="work" job="job{}"/></job_chain>'
SCHEDULED, DUE_EACH_SECOND = 100_000, 10_000


def hot_folder(_seconds: int) -> None:
    files = {}
    for number in range(5000):
        files[f"live/{number // 100}/job{number}.job.xml"] = JOB.format(number)
        files[f"live/{number // 100}/chain{number}.job_chain.xml"] = CHAIN.format(number)
    with gateway("plain.xml", files=files) as server:
        server.run_commands([f'<add_order job_chain="/{n // 100}/chain{n}"/>' for n in range(99, 5000, 100)])
        server.expect_succeeded(50)
    took = server.startup_seconds
    goal_row("Start with 10,000 hot-folder objects", duration(took), "under 2 s", took < 2)


def lateness(server: Gateway, order: int, due: int) -> float:
    answer = ElementTree.fromstring(server.command(f'<show_history order="{order}" job_chain="empty"/>'))
    (shown,) = answer.iterfind("answer/history/order")
    return datetime.fromisoformat(shown.attrib["start_time"]).timestamp() - due


def scheduled_orders(seconds: int) -> None:
    with gateway("plain.xml") as server:
        filling = timed(
            lambda: server.run_commands(['<add_order job_chain="empty" at="now+86400"/>'] * SCHEDULED)
        )
        idle = idle_cpu_percent(server.pid, seconds)
        expect(server.metric("jobgate_orders{") == SCHEDULED, "the orders are not all waiting")
        goal_row("100,000 orders scheduled for later", f"{idle:.1f}% of a core", "idle: under 1%", idle < 1)

        first = math.ceil(time.time() + 1.5 * filling + 1)
        due = [first + order // DUE_EACH_SECOND for order in range(SCHEDULED)]
        at = {second: datetime.fromtimestamp(second, UTC).isoformat() for second in set(due)}
        server.run_commands(
            [f'<add_order job_chain="empty" id="{n}" at="{at[due[n]]}"/>' for n in range(SCHEDULED)]
        )
        time.sleep(max(0, due[-1] - time.time()))
        server.expect_succeeded(SCHEDULED)
        late = [lateness(server, order, due[order]) for order in range(199, SCHEDULED, 200)]
    expect(min(late) >= 0, "an order started early")
    work = "100,000 more come due, 10,000 each second; the latest start of 500 sampled"
    goal_row(work, f"{duration(max(late))} late", "on time: under 1 s", max(late) < 1)


def javascript(seconds: int) -> None:
    with gateway("scripts.xml") as server:
        empty, script = (server.calls(path, 64, seconds).per_second for path in ("/empty", "/javascript"))
        expect(b">42<" in server.call("/javascript", b"<call/>"), "the script set no parameter")
    measured = f"{rate(script)}, {script / empty:.2f}x"
    goal_row("Sync JavaScript job", measured, f"0.5x an empty `<set/>` ({rate(empty)})", script >= empty / 2)


MEASURES = (hot_folder, scheduled_orders, javascript)
