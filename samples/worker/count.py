"""Counts the words of each order's `text`: one line of JSON in, and one out."""

import json
import sys

for line in sys.stdin:
    step = json.loads(line)
    words: list[str] = step["params"].get("text", "").split()
    print(json.dumps({"params": {"words": len(words)}}), flush=True)
