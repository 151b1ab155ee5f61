"""Spread tasks over the cores, or over whatever backend joblib has been given."""

import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager

import joblib
from joblib.parallel import ThreadingBackend, get_active_backend

from rulesql.cascade.units import Outcome, Task, compute
from rulesql.runtime.jit import working_clock

# Worker processes take seconds to start. So a run starts in this process, which also compiles the
# kernels just once, and moves out when it has taken this long and has as long again to go.
_PATIENCE_SECONDS = 5.0


@contextmanager
def computing(
    tasks: Iterator[Task], n_tasks: int, n_jobs: int, *, threads: bool
) -> Iterator[Iterator[list[Outcome]]]:
    """Start the work, and give the outcomes of each task as it is finished.

    `threads` says whether tasks can share a process.
    """
    start = working_clock()
    n_started = 0

    def while_short() -> Iterator[Task]:
        nonlocal n_started
        for task in tasks:
            n_started += 1
            yield task
            elapsed = working_clock() - start
            if min(elapsed, elapsed * (n_tasks - n_started) / n_started) > _PATIENCE_SECONDS:
                return

    def started(some: Iterator[Task], n_workers: int, prefer: str) -> Iterator[list[Outcome]]:
        parallel = joblib.Parallel(n_workers, prefer=prefer, return_as="generator_unordered", batch_size=1)
        results = parallel(joblib.delayed(compute)(task) for task in some)
        stack.callback(_abandon, results)
        return results

    def then_in_processes(first: Iterator[list[Outcome]]) -> Iterator[list[Outcome]]:
        yield from first
        if n_started < n_tasks:
            yield from started(tasks, n_jobs, "processes")

    with ExitStack() as stack:
        if isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend):
            yield then_in_processes(started(while_short(), n_jobs if threads else 1, "threads"))
        else:  # the user has chosen
            yield started(tasks, n_jobs, "processes")


def _abandon(results: Generator[list[Outcome], None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib's advice on unused results would hide the error
        results.close()
