"""A mock book shop. It prints its address, offers ORDERS orders (default 3), and ends with its input.

GET /orders/next, DELETE /orders/ID   The oldest order that has not been acknowledged, and its acknowledgement
GET /tickets?orderId=ID               The job tickets for the book and its cover
GET /files/NAME                       A PDF
POST /printed                         Notes that an item has been printed

Once an order lies in data/to-shop and both of its items are printed, a receipt goes to data/from-shop.
"""

import json
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

HOME = Path(__file__).resolve().parent
INBOX, OUTBOX = HOME / "data" / "to-shop", HOME / "data" / "from-shop"
PARTS = ("book", "cover")

# The gateway drops an order whose id it has seen, so each run of the shop has its own.
batch = uuid.uuid4().hex[:6]
count = int(sys.argv[1]) if len(sys.argv) > 1 else 3
offered = {f"{batch}-{number}": f"Reader {number}" for number in range(1, count + 1)}
printed: dict[str, dict[str, str]] = {}
lock = threading.Lock()


def ticket(order: str, part: str, host: str) -> dict[str, str]:
    file = f"http://{host}/files/{part}.pdf"
    return {"itemnumber": f"{order}-{part}", "type": part, "title": "Tides", "copies": "2", "file": file}


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/orders/next":
            with lock:
                orders = [
                    {"Order": {"orderId": order, "customername": name}} for order, name in offered.items()
                ]
            self.answer(200, json.dumps(orders[0] if orders else None).encode())
        elif url.path == "/tickets":
            order = parse_qs(url.query)["orderId"][0]
            tickets = [ticket(order, part, self.headers["Host"]) for part in PARTS]
            self.answer(200, json.dumps({"JobTicket": tickets}).encode())
        elif url.path in [f"/files/{part}.pdf" for part in PARTS]:
            self.answer(200, (HOME / url.path[1:]).read_bytes(), "application/pdf")
        else:
            self.answer(404)

    def do_DELETE(self) -> None:
        with lock:
            offered.pop(self.path.removeprefix("/orders/"), None)
        self.answer(200)

    def do_POST(self) -> None:
        note = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with lock:
            printed.setdefault(note["orderId"], {})[note["job"]] = note["itemnumber"]
        self.answer(200)

    def answer(self, status: int, body: bytes = b"", media_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The gateway's log is the one to watch."""


def write_receipts() -> None:
    while True:
        for request in INBOX.glob("[!.]*.xml"):
            with lock:
                jobs = sorted(printed.get(request.stem, {}).items())
            if len(jobs) == len(PARTS):
                request.unlink()
                lines = [f"Job {job} printed item {item}\n" for job, item in jobs]
                (OUTBOX / f"{request.stem}.txt").write_text("".join(lines))
        time.sleep(0.05)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    for work in (server.serve_forever, write_receipts):
        threading.Thread(target=work, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    sys.stdin.read()
