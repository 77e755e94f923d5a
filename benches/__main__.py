"""Times jobgate on loopback, and prints Markdown tables."""

import argparse
import sys
import time
from collections.abc import Callable

from . import breadth, cluster, features, headline, soak
from .table import attempt, failures

PARTS: dict[str, Callable[[int], None]] = {
    "headline": headline.run,
    "features": features.run,
    "cluster": cluster.run,
    "breadth": breadth.run,
    "soak": soak.run,
}

parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
parser.add_argument(
    "part", nargs="*", help=f"any of {', '.join(PARTS)}; `all` is all but soak; default: headline"
)
parser.add_argument("--seconds", type=int, default=8, help="of each load; default: 8")
parser.add_argument("--minutes", type=float, default=15, help="of the soak; default: 15")
arguments = parser.parse_args()
names = arguments.part or ["headline"]
if names == ["all"]:
    names = [name for name in PARTS if name != "soak"]
for name in set(names) - set(PARTS):
    parser.error(f"there is no part `{name}`")
for name in names:
    print(f"\n## {name}\n", flush=True)
    started = time.monotonic()
    with attempt(name):
        PARTS[name](round(arguments.minutes * 60) if name == "soak" else arguments.seconds)
    print(f"\n{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
sys.exit(f"failed: {', '.join(failures)}" if failures else 0)
