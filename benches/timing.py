"""Timing single calls, alone or while other work goes on."""

import contextlib
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

Work = Callable[[], object]


def timed(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_time(work: Work, times: int) -> float:
    return statistics.median(timed(work) for _ in range(times))


def percentile_99(seconds: list[float]) -> float:
    return sorted(seconds)[len(seconds) * 99 // 100]


@contextlib.contextmanager
def meanwhile(work: Work, threads: int = 1, pause: float = 0) -> Iterator[list[float]]:
    """Repeats `work` until the block ends, and collects its times. Its failure is raised then."""
    times: list[float] = []
    ended = threading.Event()

    def repeat() -> None:
        times.append(timed(work))
        while not ended.wait(pause):
            times.append(timed(work))

    with ThreadPoolExecutor(threads) as pool:
        repeaters = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield times
        finally:
            ended.set()
        for repeater in repeaters:
            repeater.result()
