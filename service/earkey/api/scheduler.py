"""Periodic background jobs. Every worker runs them, and the database decides which worker does each unit of work."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from earkey.telemetry import log

_RETRY_SECONDS = 5
_STOP_TIMEOUT_SECONDS = 0.5


@dataclass(frozen=True)
class Job:
    name: str
    function: Callable[[], object]
    interval_seconds: float


class Scheduler:
    """One thread for each job, so that a slow or failing job delays no other."""

    def __init__(self, jobs: list[Job]) -> None:
        self._stop_event = threading.Event()
        self._threads = [threading.Thread(target=self._run_job, args=[job], name=job.name, daemon=True) for job in jobs]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """A job that is still running ends with the process, which only rolls back its transaction."""
        self._stop_event.set()
        for thread in self._threads:
            thread.join(_STOP_TIMEOUT_SECONDS)

    def _run_job(self, job: Job) -> None:
        delay = min(job.interval_seconds, 0.5)
        while not self._stop_event.wait(delay):
            delay = max(job.interval_seconds, _RETRY_SECONDS)
            with log_job_failure(job.name):
                job.function()
                delay = job.interval_seconds


@contextmanager
def log_job_failure(job_name: str) -> Iterator[None]:
    """Logs and suppresses an exception, so that one tenant's failure does not skip the others."""
    try:
        yield
    except Exception:
        log.exception("upkeep_failed", job=job_name)
