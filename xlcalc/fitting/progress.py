"""Progress bars on standard error, where that is a terminal and counts are being logged."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_display: ContextVar[Any] = ContextVar("progress", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Within this block `track` draws bars. They are cleared however it ends."""
    if not (sys.stderr and sys.stderr.isatty() and logging.getLogger("xlcalc").isEnabledFor(logging.INFO)):
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
        display.stop()


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items under a bar. A loop within a loop gets a bar of its own."""
    display = _display.get()
    if display is None:
        yield from items
        return
    task = display.add_task(description, total=len(items) if isinstance(items, Sized) else total)
    display.start()
    try:
        for item in items:
            yield item
            display.advance(task)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()
