"""Each feature that has a goal of its own, on SQLite."""

from ..table import attempt, goals_header
from . import contracts, installation, jobs, workflows


def run(seconds: int) -> None:
    goals_header()
    for measure in (*installation.MEASURES, *contracts.MEASURES, *jobs.MEASURES, *workflows.MEASURES):
        with attempt(measure.__name__):
            measure(seconds)
