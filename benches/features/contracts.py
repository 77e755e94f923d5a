"""What JSON, validation, authentication and attachments cost, beside a plain SOAP call."""

import base64
import random
import statistics

from ..gateway import Gateway, gateway, jobgate
from ..load import ENVELOPE, HERE
from ..processes import memory_mib
from ..table import expect, goal_row, mib, rate

PASSWORD = "a password for the benchmark"
BASIC = "Authorization: Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
BEARER = "Authorization: Bearer a-token-for-the-benchmark"
CALLS = {
    "/plain": (ENVELOPE, ()),
    "/plain?json": (HERE / "hello.json", ("Content-Type: application/json",)),
    "/validated": (ENVELOPE, ()),
    "/basic": (ENVELOPE, (BASIC,)),
    "/bearer": (ENVELOPE, (BEARER,)),
}


def expect_guarded(server: Gateway) -> None:
    invalid = ENVELOPE.read_bytes().replace(b'id="002"', b'id="two"')
    expect(server.request("/validated", invalid).status == 500, "an invalid payload was accepted")
    for path in ("/basic", "/bearer"):
        expect(server.request(path, ENVELOPE.read_bytes()).status == 401, f"{path} needs no credentials")


def overheads(seconds: int) -> None:
    hashed = jobgate("hash-password", given=PASSWORD.encode()).decode().strip()
    files = {
        "scheduler.xml": (HERE / "configs/contracts.xml").read_text().replace("HASH", hashed),
        "greetings.xsd": (HERE / "configs/greetings.xsd").read_text(),
    }
    with gateway("contracts.xml", files=files) as server:
        expect_guarded(server)
        # They take turns, so that a slow moment of the machine does not pass for a cost.
        rounds = [
            {path: server.calls(path, 64, 1, *call).per_second for path, call in CALLS.items()}
            for _ in range(seconds)
        ]
    rates = {path: statistics.median(one[path] for one in rounds) for path in CALLS}
    for work, path, least in [
        ("Sync JSON call", "/plain?json", 1.0),
        ("Sync SOAP call, validated by an XSD", "/validated", 0.8),
        ("Sync SOAP call, Basic with an Argon2 hash", "/basic", 0.8),
        ("Sync SOAP call, bearer token", "/bearer", 0.8),
    ]:
        ratio, goal = rates[path] / rates["/plain"], f"{least}x plain SOAP ({rate(rates['/plain'])})"
        goal_row(work, f"{rate(rates[path])}, {ratio:.2f}x", goal, ratio >= least)


def attachment(_seconds: int) -> None:
    scan = random.Random(1).randbytes(20 << 20)
    envelope = ENVELOPE.read_bytes().replace(b"world", b"cid:scan")
    parts = [b"Content-Type: text/xml\r\n\r\n" + envelope, b"Content-ID: <scan>\r\n\r\n" + scan]
    body = b"".join(b"--boundary\r\n" + part + b"\r\n" for part in parts) + b"--boundary--\r\n"
    with gateway("plain.xml") as server:
        server.call("/empty", ENVELOPE.read_bytes())
        before = memory_mib(server.pid)
        server.call("/empty", body, {"Content-Type": 'multipart/related; boundary=boundary; type="text/xml"'})
        grown = memory_mib(server.pid) - before
        stored = [file.read_bytes() for file in server.folder.glob("data/orders/**/scan")]
    expect(stored == [scan], "the attachment is not in the order's folder")
    goal_row("A 20 MiB attachment", f"{mib(grown)} more at the peak", "under 60 MiB", grown < 60)


MEASURES = (overheads, attachment)
