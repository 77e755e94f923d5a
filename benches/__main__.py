"""Times jobgate on loopback, and prints a Markdown table for each part."""

import argparse
from collections.abc import Callable

from . import headline

PARTS: dict[str, Callable[[int], None]] = {
    "headline": headline.run,
}

parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
parser.add_argument("part", nargs="*", help=f"any of {', '.join(PARTS)}, or all; default: headline")
parser.add_argument("--seconds", type=int, default=8, help="of each load; default: 8")
arguments = parser.parse_args()
names = list(PARTS) if arguments.part == ["all"] else arguments.part or ["headline"]
for name in set(names) - set(PARTS):
    parser.error(f"there is no part `{name}`")
for name in names:
    print(f"\n## {name}\n", flush=True)
    PARTS[name](arguments.seconds)
