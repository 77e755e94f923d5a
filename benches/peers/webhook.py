"""webhook, which runs a shell script for each call and stores nothing."""

import json
import tempfile
import urllib.request
from pathlib import Path

from ..load import load
from ..processes import running, until, wait_for_quiet_disk

URL = "http://127.0.0.1:9000/hooks/hello"


def measure(seconds: int) -> float:
    """Calls a second on 16 connections."""
    with tempfile.TemporaryDirectory() as folder:
        script, hooks = Path(folder, "job.sh"), Path(folder, "hooks.json")
        script.write_text("#!/bin/sh\necho hello\n")
        script.chmod(0o755)
        hook = {"id": "hello", "execute-command": str(script), "include-command-output-in-response": True}
        hooks.write_text(json.dumps([hook]))
        wait_for_quiet_disk()
        with running(["webhook", "-hooks", str(hooks), "-ip", "127.0.0.1", "-port", "9000"]):
            until(lambda: urllib.request.urlopen(URL, b"x", timeout=5).read())
            return load(URL, 16, seconds).per_second
