"""A throwaway PostgreSQL server on loopback that syncs each commit to disk."""

import contextlib
import subprocess
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from .load import HERE
from .table import expect

# By name, what gives the arguments for a new, empty store.
Stores = Mapping[str, Callable[[], tuple[str, ...]]]

# The server lasts until the script's input closes, so it also ends if the benchmark is killed.
SCRIPT = 'source scripts/postgres.sh; trap stop_postgres EXIT; start_postgres && echo "$postgres_url" && read'
# Of 16 MB each. By default, PostgreSQL keeps up to 64.
LOG_FILES = 60


@dataclass(frozen=True)
class Postgres:
    url: str

    def sql(self, statement: str) -> str:
        command = ["psql", "--no-psqlrc", "--tuples-only", "--no-align", "--command", statement, self.url]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def make_log_files(self) -> None:
        """As a server in use has them. A new one fills each with zeros inside a commit, which stalls that."""
        self.sql(f"alter system set min_wal_size = '{16 * LOG_FILES}MB'")
        self.sql("select pg_reload_conf()")
        switch = "select pg_logical_emit_message(false, '', ''), pg_switch_wal()"
        self.sql(f"{switch} from generate_series(1, {LOG_FILES})")
        self.sql("checkpoint")

    def fresh_store(self) -> tuple[str, ...]:
        """The arguments that make a gateway use a new, empty database."""
        name = f"bench_{uuid.uuid4().hex}"
        self.sql(f"create database {name}")
        return "--database", f"{self.url.rpartition('/')[0]}/{name}"


@contextlib.contextmanager
def postgres() -> Iterator[Postgres]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["bash", "-c", SCRIPT], cwd=HERE.parent, stdin=pipe, stdout=pipe) as shell:
        server = Postgres(shell.stdout.readline().decode().strip() if shell.stdout else "")
        expect(server.url, "PostgreSQL did not start")
        # The script turns it off for the tests.
        server.sql("alter system set fsync = on")
        server.sql("select pg_reload_conf()")
        for setting in ("fsync", "synchronous_commit"):
            expect(server.sql(f"show {setting}") == "on", f"{setting} is off")
        server.make_log_files()
        yield server
