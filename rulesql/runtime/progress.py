"""A progress bar for long runs in a terminal or notebook, and silence everywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE_SECONDS = 1.0


def is_watched() -> bool:
    """Whether a person sees standard error as it is written."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the share of the work done. The bar appears after a second."""
    due = time.monotonic() + _PATIENCE_SECONDS if is_watched() else float("inf")
    bar = None

    def show(share: float) -> None:
        nonlocal bar
        if time.monotonic() < due:
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            # A notebook shows a terminal's bar well enough, and rich's own form there needs ipywidgets.
            console = Console(stderr=True, force_jupyter=False, force_terminal=True)
            bar = stack.enter_context(Progress(console=console, transient=True, redirect_stdout=False))
            bar.add_task(description, total=1.0)
        bar.update(bar.task_ids[0], completed=share)

    with ExitStack() as stack:
        yield show
