"""The work by which `scripts/tune` lays out the program: a broad mixture, and none of the timed inputs."""

import contextlib
import time

from .breadth import interfaces
from .gateway import JSON, Gateway, gateway, jobgate
from .inputs import envelope
from .load import HERE, load
from .table import expect
from .timing import meanwhile

SECONDS = 1
ORDER = (HERE.parent / "samples/add_order.xml").read_bytes()
ADDRESSED_ORDER = """<?xml version="1.0" encoding="UTF-8"?>
<env:Envelope xmlns:env="http://www.w3.org/2003/05/soap-envelope">
  <env:Header xmlns:a="http://www.w3.org/2005/08/addressing">
    <a:To>http://gateway.example/invoices</a:To>
    <a:ReplyTo><a:Address>http://www.w3.org/2005/08/addressing/anonymous</a:Address></a:ReplyTo>
  </env:Header>
  <env:Body>
    <sos:addOrder xmlns:sos="http://www.sos-berlin.com/scheduler">
      <sos:title>Müller &amp; Co</sos:title>
      <sos:param><sos:name>customer</sos:name><sos:value>4711</sos:value></sos:param>
      <sos:xml_payload><invoice number="7"><line amount="9.50">Paper</line></invoice></sos:xml_payload>
    </sos:addOrder>
  </env:Body>
</env:Envelope>""".encode()
FIELDS = b'{"customer": 4711, "text": "one two three", "items": [{"n": 1}, {"n": 2.5}, {"n": "3"}]}'


def lines(count: int) -> tuple[bytes, bytes]:
    """One document, as XML and as JSON."""
    xml = "".join(f'<line no="{n}">\n  <text>Größe {n} &lt; {n + 1}</text></line>' for n in range(count))
    json = ", ".join(f'{{"no": {n}, "text": "Größe {n}", "tags": [true, null]}}' for n in range(count))
    return f"<lines>{xml}</lines>".encode(), f'{{"lines": [{json}]}}'.encode()


def small_calls(server: Gateway) -> None:
    jobs = ["/shell", "/javascript", "/worker", "/fetch"]
    for body, label, paths in (
        (ORDER, "text/xml", ["/accept", "/steps", *jobs]),
        (ADDRESSED_ORDER, "application/soap+xml; charset=utf-8", ["/accept", "/steps"]),
        (FIELDS, "application/json", ["/accept", "/steps", "/split", *jobs]),
    ):
        file = server.folder / "data/body"
        file.write_bytes(body)
        for path in paths:
            result = load(server.url + path, 32, SECONDS, file, (f"Content-Type: {label}",))
            expect(result.requests > 0 and not result.errors, f"{path}: {result}")
            server.wait_until_idle()


def other_interfaces(server: Gateway) -> None:
    (small_xml, _), (large_xml, large_json) = lines(10), lines(5000)
    with contextlib.ExitStack() as stack:
        for work in (
            interfaces.commands(server, small_xml),
            interfaces.raw_tcp(server, small_xml),
            interfaces.commands(server, large_xml),
            lambda: server.call("/steps", envelope(large_xml)),
            lambda: server.call("/steps", large_json, JSON),
            lambda: server.call("/console/"),
            lambda: server.call("/api/orders?title=none"),
            lambda: jobgate(
                "query", "--jq", ".lines | map(select(.no > 9)) | sort_by(.text)", given=large_json
            ),
        ):
            stack.enter_context(meanwhile(work))
        time.sleep(4 * SECONDS)


def run() -> None:
    with gateway("mock.xml", files={"site/export.json": FIELDS.decode()}) as mock:
        files = {
            "scheduler.xml": (HERE / "configs/training.xml").read_text().replace("MOCK", mock.url),
            "count.py": (HERE.parent / "samples/worker/count.py").read_text(),
        }
        with gateway("training.xml", files=files) as server:
            small_calls(server)
            other_interfaces(server)
            # The counts are written when the program ends.
            server.stop()


if __name__ == "__main__":
    run()
