"""The programs that jobgate is measured against."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Durable:
    """What is measured of each durable engine."""

    accepted_per_second: float
    finished_per_second: float
    calls_per_second: float
    median_ms: float
    peak_mib: float
