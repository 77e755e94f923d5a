"""Markdown tables, printed row by row as the figures come in."""

import contextlib
import traceback
from collections.abc import Iterator


def header(*columns: str) -> None:
    row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def rate(per_second: float) -> str:
    return f"{float(f'{per_second:.3g}'):,.0f}/s"


def milliseconds(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g} ms"


def mib(value: float) -> str:
    return f"{value:,.0f} MiB"


def duration(seconds: float) -> str:
    return milliseconds(seconds * 1000) if seconds < 1 else f"{seconds:.3g} s"


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


def goals_header() -> None:
    header("Work", "Measured", "Goal", "Met")


def goal_row(work: str, measured: str, goal: str, is_met: bool) -> None:
    row(work, measured, goal, verdict(is_met))


class WorkFailed(Exception):
    """What was timed did not do its job, so its figure would mean nothing."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise WorkFailed(otherwise)


failures: list[str] = []


@contextlib.contextmanager
def attempt(work: str) -> Iterator[None]:
    """A measurement that fails says so in its row and in the exit code, and the others go on."""
    try:
        yield
    except (WorkFailed, OSError):
        traceback.print_exc()
        failures.append(work)
        row(work, "**failed**")
