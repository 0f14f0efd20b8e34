"""How slow work says where it is, to whoever is listening: a page, a progress bar or nobody."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


class Cancelled(BaseException):
    """Raised out of `progress` when nobody wants the result. Not an `Exception`, so nothing swallows it."""


def progress(step: str, fraction: float | None = None) -> None:
    """Name the current step and the part of it that is done. This is also where a job can be cancelled."""
    if listener := _listener.get():
        listener(step, fraction)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
