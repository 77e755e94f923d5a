"""Payloads of about a given size in bytes. Each ends in `LAST`, which shows that all of it came back."""

import base64
import json
import random
from collections.abc import Callable

LAST = "the-last-word"
WORDS = ["order", "für", "invoice", "of", "the", "Köln", "delivery", "and", "paper", "4711", "print", "€"]


def repeated(size: int, piece: Callable[[int], str]) -> list[str]:
    pieces: list[str] = []
    while size > 0:
        pieces.append(piece(len(pieces)))
        size -= len(pieces[-1].encode())
    return pieces


def paragraphs(size: int) -> list[str]:
    words = random.Random(size)
    return repeated(size, lambda _: " ".join(words.choices(WORDS, k=150)))


def text_xml(size: int) -> bytes:
    return f"<book><p>{'</p><p>'.join(paragraphs(size))}</p><p>{LAST}</p></book>".encode()


def dense_xml(size: int) -> bytes:
    """A node for every seven bytes or so."""
    items = repeated(size, lambda n: f'<item id="{n}"><n>{n % 97}</n><s>s{n % 7}</s></item>')
    return f"<items>{''.join(items)}<end>{LAST}</end></items>".encode()


def text_json(size: int) -> bytes:
    return json.dumps({"book": [*paragraphs(size), LAST]}, ensure_ascii=False).encode()


def dense_json(size: int) -> bytes:
    items = repeated(size, lambda n: f'{{"id":{n},"n":{n % 97},"state":{{"name":"s{n % 7}"}}}},')
    return f'{{"items":[{"".join(items)[:-1]}],"end":["{LAST}"]}}'.encode()


def scan_json(size: int) -> bytes:
    """One member, which becomes a parameter."""
    scan = base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()
    return json.dumps({"scan": scan + LAST}).encode()


def envelope(payload: bytes) -> bytes:
    return (
        b'<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>'
        b'<sos:addOrder xmlns:sos="http://www.sos-berlin.com/scheduler"><sos:xml_payload>%s</sos:xml_payload>'
        b"</sos:addOrder></s:Body></s:Envelope>" % payload
    )
