"""One round trip through each interface: add an order with a payload, and read that payload back."""

import itertools
import socket
import urllib.parse
from collections.abc import Callable

from ..gateway import JSON, Gateway, jobgate
from ..inputs import envelope

# Made from a payload before the clock starts. It returns the last answer.
RoundTrip = Callable[[], bytes]
ORDER_IDS = itertools.count()


def soap(server: Gateway, payload: bytes) -> RoundTrip:
    body = envelope(payload)
    return lambda: server.call("/empty", body)


def json(server: Gateway, payload: bytes) -> RoundTrip:
    return lambda: server.call("/empty", payload, JSON)


def add_and_show(payload: bytes) -> bytes:
    order = next(ORDER_IDS)
    add = b'<add_order job_chain="empty" id="%d"><xml_payload>%s</xml_payload></add_order>' % (order, payload)
    return b'<commands>%s<show_history order="%d"/></commands>' % (add, order)


def commands(server: Gateway, payload: bytes) -> RoundTrip:
    return lambda: server.call("/", add_and_show(payload))


def connect(server: Gateway) -> socket.socket:
    address = urllib.parse.urlsplit(server.url)
    return socket.create_connection((address.hostname, address.port), timeout=300)


def send_raw(server: Gateway, command: bytes) -> bytes:
    with connect(server) as connection:
        connection.sendall(command)
        chunks = [connection.recv(1 << 20)]
        while chunks[-1] and not chunks[-1].endswith(b"\0"):
            chunks.append(connection.recv(1 << 20))
    return b"".join(chunks)


def raw_tcp(server: Gateway, payload: bytes) -> RoundTrip:
    return lambda: send_raw(server, add_and_show(payload))


def console(server: Gateway, payload: bytes) -> RoundTrip:
    """A service's form. The page has the request again, and the beginning of each stage."""
    form = urllib.parse.urlencode({"type": "text/xml", "body": envelope(payload)}).encode()
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    return lambda: server.call("/console/service?path=/empty", form, headers)


def command_line(server: Gateway, payload: bytes) -> RoundTrip:
    arguments = ["order", "add", "empty", "--url", server.url, "--payload", "-", "--wait", "--json"]
    return lambda: jobgate(*arguments, given=payload)
