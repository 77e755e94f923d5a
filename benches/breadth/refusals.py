"""Input past each limit, through each transport, to a gateway whose memory is capped."""

import gzip
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..gateway import Gateway, gateway
from ..inputs import envelope
from ..load import ENVELOPE
from ..processes import memory_mib
from ..table import attempt, duration, expect, header, mib, row
from .interfaces import send_raw

CAP_MIB = 400
NEAR_LIMIT = 30_000_000
TRANSPORTS = {
    "HTTP/1.1": ("http", "--http1.1"),
    "HTTP/2": ("http", "--http2-prior-knowledge"),
    "HTTP/1.1, TLS": ("https", "--http1.1"),
    "HTTP/2, TLS": ("https", "--http2"),
}


@dataclass(frozen=True)
class Excess:
    name: str
    payload: bytes
    cause: str
    is_packed: bool = False


def numbered(pattern: bytes) -> bytes:
    return b"".join(pattern % number for number in range(NEAR_LIMIT // (len(pattern) + 6)))


def excesses() -> Iterator[Excess]:
    yield Excess("Size", b" " * 40_000_000, "too large")
    yield Excess("Compression: 10 GB in 10 MB", gzip.compress(b" " * 10_000_000) * 1000, "too large", True)
    yield Excess("Depth", b"<a>" * 4_000_000 + b"</a>" * 4_000_000, "nested more than")
    yield Excess("Attributes", b"<a%s/>" % numbered(b" a%d=''"), "256 attributes")
    yield Excess("Namespaces", b"<a%s/>" % numbered(b" xmlns:a%d='u'"), "256 namespaces")
    yield Excess("Names", b"<r>%s</r>" % numbered(b"<a%d/>"), "different names")
    yield Excess("Nodes", b"<r>%s</r>" % (b"<a/>" * 7_000_000), " nodes")


def certificate() -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        command = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        return {file.name: file.read_text() for file in Path(folder).iterdir()}


def by_curl(url: str, version: str, excess: Excess) -> bytes:
    command = ["curl", "--silent", "--insecure", "--noproxy", "*", version, "--data-binary", "@-", url]
    command += ["--header", "Content-Encoding: gzip"] if excess.is_packed else []
    body = excess.payload if excess.is_packed else envelope(excess.payload)
    return subprocess.run(command, input=body, capture_output=True, check=False).stdout


def refuse(server: Gateway, transport: str, excess: Excess) -> str:
    started = time.perf_counter()
    if transport in TRANSPORTS:
        scheme, version = TRANSPORTS[transport]
        answer = by_curl(f"{server.last_url if scheme == 'https' else server.url}/empty", version, excess)
    elif excess.is_packed:
        return ""
    else:
        command = b'<add_order job_chain="empty"><xml_payload>%s</xml_payload></add_order>' % excess.payload
        answer = send_raw(server, command)
    expect(excess.cause.encode() in answer, f"{excess.name} over {transport}: {answer[:500]!r}")
    return duration(time.perf_counter() - started)


def run() -> None:
    transports, files = [*TRANSPORTS, "Raw TCP"], certificate()
    header("Past the limit on", *transports, f"Peak memory, capped at {mib(CAP_MIB)}")
    for excess in excesses():
        with attempt(excess.name), gateway("tls.xml", files=files, cap_mib=CAP_MIB) as server:
            times = [refuse(server, transport, excess) for transport in transports]
            server.call("/empty", ENVELOPE.read_bytes())
            row(excess.name, *times, mib(memory_mib(server.pid)))
