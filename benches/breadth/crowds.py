"""Clients that make the gateway hold as much as they can, under a cap at the bound that the docs state."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator

from ..gateway import JSON, Gateway, gateway
from ..inputs import envelope, text_json
from ..load import ENVELOPE
from ..processes import memory_mib
from ..table import attempt, header, mib, row
from ..timing import meanwhile
from .interfaces import connect

CAP_MIB = 3072
# A little below the limit on connections, so that the gateway can still be called.
CONNECTIONS = 9900
Crowd = Callable[[Gateway], contextlib.AbstractContextManager[object]]


@contextlib.contextmanager
def stalled(server: Gateway, messages: list[bytes]) -> Iterator[None]:
    """Each message goes over a connection of its own, which then neither sends nor reads."""
    with contextlib.ExitStack() as connections:
        for message in messages:
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connections.enter_context(connect(server)).sendall(message)
        yield


def heads(server: Gateway) -> contextlib.AbstractContextManager[None]:
    start = b"GET / HTTP/1.1\r\nX-Large: "
    return stalled(server, [start + b"x" * 60_000] * 1000 + [start + b"x" * 16_000] * (CONNECTIONS - 1000))


def unread_answers(server: Gateway) -> contextlib.AbstractContextManager[None]:
    order = json.loads(server.call("/empty", text_json(10_000_000), JSON))["id"].encode()
    by_http = b"GET /empty/orders/%s HTTP/1.1\r\nHost: localhost\r\n\r\n" % order
    return stalled(server, [by_http, b'<show_history order="%s"/>' % order] * 500)


def densest_documents(server: Gateway) -> contextlib.AbstractContextManager[object]:
    body = envelope(b"<r>%s</r>" % (b"<a>1234567</a>" * 2_090_000))
    return meanwhile(lambda: server.request("/empty", body), threads=12, pause=0.2)


CROWDS: dict[str, Crowd] = {
    "9,900 stalled request heads, each as large as it may be": heads,
    "1,000 requests for an order of 10 MB, whose answers are not read": unread_answers,
    "12 callers with documents at the limits on size and nodes": densest_documents,
}


def run(seconds: int) -> None:
    header("Crowd", f"Peak memory, capped at {mib(CAP_MIB)}")
    for name, crowd in CROWDS.items():
        with attempt(name), gateway("plain.xml", cap_mib=CAP_MIB) as server:
            with crowd(server):
                time.sleep(seconds)
                server.call("/empty", ENVELOPE.read_bytes())
            row(name, mib(memory_mib(server.pid)))
