"""Restate, with its service in Node. It is installed into a cache folder on first use."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

from ..load import load
from ..processes import memory_mib, running, until, wait_for_quiet_disk
from . import Durable

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "jobgate-peers"
PACKAGES = ["@restatedev/restate-server-linux-x64@1.7.12", "@restatedev/restate-sdk@1.17.2"]
INGRESS, ADMIN = "http://127.0.0.1:8080/hello", "http://127.0.0.1:9070"
SETTINGS = {
    "RESTATE_DISABLE_TELEMETRY": "true",
    "RESTATE_DEFAULT_NUM_PARTITIONS": str(os.cpu_count()),  # faster on few cores than its default of 24
    "RESTATE_BIND_IP": "127.0.0.1",
    "RESTATE_ADVERTISED_HOST": "127.0.0.1",
    "RESTATE_LISTEN_MODE": "tcp",
    "RESTATE_LOG_FILTER": "error",
    "RESTATE_LOGGING": "ERROR",
}


def install() -> Path:
    server = CACHE / "node_modules/@restatedev/restate-server-linux-x64/bin/restate-server"
    if not server.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        command = ["npm", "install", "--ignore-scripts", "--prefix", str(CACHE), *PACKAGES]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        server.chmod(0o755)
    shutil.copyfile(Path(__file__).with_name("restate-service.mjs"), CACHE / "service.mjs")
    return server


def administer(path: str, document: dict[str, str]) -> Any:
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    request = urllib.request.Request(ADMIN + path, json.dumps(document).encode(), headers)
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)


def has_finished() -> bool:
    query = "select count(*) as n from sys_invocation_status where status != 'completed'"
    return not administer("/query", {"query": query})["rows"][0]["n"]


def measure(seconds: int) -> Durable:
    server, environment = install(), SETTINGS | dict(os.environ)
    wait_for_quiet_disk()
    with (
        tempfile.TemporaryDirectory() as data,
        running(["node", str(CACHE / "service.mjs"), "9080"], env=environment) as service,
        running([str(server)], cwd=data, env=environment) as engine,
    ):
        until(lambda: administer("/deployments", {"uri": "http://127.0.0.1:9080"}))
        until(lambda: urllib.request.urlopen(f"{INGRESS}/three", b"x", timeout=30).read())
        load(f"{INGRESS}/three", 64, 3)  # warms the JIT
        alone, together = load(f"{INGRESS}/three", 1, seconds), load(f"{INGRESS}/three", 64, seconds)
        started = time.monotonic()
        accepted = load(f"{INGRESS}/one/send", 64, seconds)
        until(has_finished, pause=0.5)
        finished = (accepted.requests - accepted.errors) / (time.monotonic() - started)
        peak = memory_mib(engine.pid) + memory_mib(service.pid)
        return Durable(accepted.per_second, finished, together.per_second, alone.p50_ms, peak)
