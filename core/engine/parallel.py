"""Independent pieces of work, run on this machine's cores or on a dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from screenroom.core.engine.progress import progress
from screenroom.core.errors import InputError

Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CONNECT_SECONDS = 10

_cluster: ContextVar[Any] = ContextVar("cluster", default=None)


def in_threads(function: Callable[[Any], Result], items: Iterable[Any], *, step: str = "") -> list[Result]:
    """`function(item)` for each item, in order, on local threads. For numpy and `nogil` numba kernels.

    numba's own `parallel=True` compiles slowly and can abort a process that has several threads.
    """
    pool = ThreadPoolExecutor(CORES)
    try:
        return _gather([pool.submit(function, item) for item in items], step)
    finally:
        pool.shutdown(cancel_futures=True)


def spread(function: Callable[..., Result], items: Iterable[Any], *shared: Any, step: str) -> list[Result]:
    """`function(item, *shared)` for each item, in order: on the cluster if there is one, else on threads.

    `function` must be importable and pure, with its seed among its arguments, so that any worker gives
    the same answer and a lost piece can be run again.
    """
    client = _cluster.get()
    if client is None:
        return in_threads(lambda item: function(item, *shared), items, step=step)
    # As a task, and not scattered, the shared data can be made again when the worker that held it dies.
    held = client.submit(_Parcel(shared).open, pure=False)
    futures = [client.submit(_Parcel((function, item)).call, held, pure=False) for item in items]
    try:
        return _gather(futures, step)
    finally:
        client.cancel(futures)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send everything that is `spread` inside this block to the dask scheduler at `address`, if given."""
    if not address:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs the cluster extra: uv sync --extra cluster") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No dask scheduler answers at {address}: {error}") from None
    token = _cluster.set(client)
    try:
        if not client.nthreads():
            raise InputError(f"The dask scheduler at {address} has no workers.")
        yield
    finally:
        _cluster.reset(token)
        client.close()


class _Parcel:
    """Hides arguments from dask, which would otherwise search and rebuild every container in them."""

    def __init__(self, contents: tuple[Any, ...]) -> None:
        self.contents = contents

    def open(self) -> tuple[Any, ...]:
        return self.contents

    def call(self, shared: tuple[Any, ...]) -> Any:
        function, item = self.contents
        return function(item, *shared)


def _gather(futures: list[Any], step: str) -> list[Any]:
    results = []
    for done, future in enumerate(futures):
        if step:
            progress(step, done / len(futures))
        results.append(future.result())
    return results
