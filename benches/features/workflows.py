"""Orders with many children."""

import json
from dataclasses import dataclass

from ..gateway import JSON, gateway
from ..load import ENVELOPE
from ..processes import memory_mib
from ..table import duration, expect, goal_row, mib
from ..timing import meanwhile, percentile_99, timed

TICKET = """<workflow>
  <request name="empty"><files type="xml">{}</files></request>
  <workflow for-each-item="request/files">
    <request name="empty"><path type="string" from-item="path"/></request>
  </workflow>
</workflow>"""


@dataclass(frozen=True)
class Split:
    seconds: float
    peak_mib: float
    others_p99: float


def split_into(count: int) -> Split:
    body, envelope = json.dumps({"items": list(range(count))}).encode(), ENVELOPE.read_bytes()
    with gateway("workflows.xml") as server:
        replies: list[bytes] = []
        with meanwhile(lambda: server.call("/empty", envelope), pause=0.01) as others:
            took = timed(lambda: replies.append(server.call("/split", body, JSON)))
        expect(json.loads(replies[0])["payload"] == list(range(count)), "the children's results are wrong")
        server.expect_succeeded(1 + count + len(others))
        return Split(took, memory_mib(server.pid), percentile_99(others))


def split(_seconds: int) -> None:
    small, large = split_into(10_000), split_into(100_000)
    growth, others = large.seconds / small.seconds, large.others_p99
    goal_row("Split into 100,000 children", duration(large.seconds), "under 15 s", large.seconds < 15)
    goal_row("Its peak memory", mib(large.peak_mib), "under 200 MiB", large.peak_mib < 200)
    goal_row("Its time beside 10,000 children", f"{growth:.1f}x", "at most 12x", growth <= 12)
    goal_row("Another service meanwhile, 99th percentile", duration(others), "under 20 ms", others < 0.02)


def ticket_of(count: int) -> float:
    body = TICKET.format("".join(f"<file><path>{number}.txt</path></file>" for number in range(count)))
    with gateway("workflows.xml") as server:
        replies: list[bytes] = []
        took = timed(lambda: replies.append(server.call("/ticket", body.encode())))
    expect(replies[0].count(b'status="done"') > count, "not every item's request is done")
    return took


def ticket(_seconds: int) -> None:
    small, large = ticket_of(1000), ticket_of(10_000)
    measured, goal = (
        f"{duration(large)}, {large / small:.1f}x",
        f"at most 12x 1,000 items ({duration(small)})",
    )
    goal_row("Ticket of 10,000 items", measured, goal, large <= 12 * small)


MEASURES = (split, ticket)
