"""Run generators on threads, while the caller stays free to take Ctrl-C."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from rulesql.runtime.interrupts import ctrl_c
from rulesql.runtime.progress import progress

Job = TypeVar("Job")
Result = TypeVar("Result")

_POLL_SECONDS = 0.1


class _Finished:
    """What a worker sends after the last result of a job."""


def on_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Do a few short jobs at once, the first on this thread."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        others = [pool.submit(work, job) for job in jobs[1:]]
        return [work(jobs[0]), *(other.result() for other in others)]


@contextmanager
def beside(job: Callable[[], Result], is_worth_a_thread: bool) -> Iterator[Callable[[], Result]]:
    """Start a job on another thread, and give the function that returns its result.

    A job that is not worth a thread runs when that function is called.
    """
    if not is_worth_a_thread:
        yield job
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(job).result


def stream(
    work: Callable[[Job, np.ndarray], Iterable[Result]], jobs: Sequence[Job], threads: int, description: str
) -> Generator[tuple[int, Result], None, None]:
    """Yield what `work(job, stop)` yields for each job, with the job's index, as it comes.

    Workers wait when the caller falls behind. When the caller leaves, for whatever reason, `stop[0]`
    is set for the kernels to see, and no thread outlives the call.
    """
    stop = np.zeros(1, np.uint8)
    waiting = iter(enumerate(jobs))
    results: queue.Queue[tuple[int, Result | BaseException | _Finished]] = queue.Queue(2 * threads)

    def worker() -> None:
        for index, job in waiting:
            try:
                for result in work(job, stop):
                    if stop[0]:
                        return
                    results.put((index, result))
            except BaseException as error:
                results.put((index, error))
                return
            if stop[0]:
                return
            results.put((index, _Finished()))

    workers = [threading.Thread(target=worker, daemon=True) for _ in range(min(threads, len(jobs)))]
    try:
        for thread in workers:
            thread.start()
        with progress(description) as show:
            finished = 0
            while finished < len(jobs):
                ctrl_c.check()
                show(finished / len(jobs))
                try:
                    index, result = results.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(result, BaseException):
                    raise result
                if isinstance(result, _Finished):
                    finished += 1
                else:
                    yield index, result
    finally:
        stop[0] = 1
        for thread in workers:
            while thread.is_alive():
                while not results.empty():
                    results.get()
                thread.join(0.001)
