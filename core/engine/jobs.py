"""Who is waiting for which stage, and which worker computes it."""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from screenroom.core.engine.cache import Cache
from screenroom.core.engine.tasks import Task
from screenroom.core.engine.worker import Worker
from screenroom.core.errors import InputError

# By `background`. A stage that will not stop is killed: later if that would throw away a compiled UMAP.
MOST_WORKERS = {False: 3, True: 2}
CANCEL_GRACE_SECONDS = {False: 3, True: 30}
QUEUE_SECONDS = {False: 1, True: 10}  # how long a job waits before it is worth starting another worker
ABSENT_SECONDS = 300  # a browser that is silent for this long no longer wants anything
TICK_SECONDS = 0.25


@dataclass(frozen=True)
class Activity:
    key: str
    label: str
    step: str
    fraction: float | None


@dataclass
class _Want:
    task: Task[Any]
    done: set[str] = field(default_factory=set)  # steps that ran, though a small cache may have dropped them


class Jobs:
    """Runs what clients want, one stage at a time for each worker, and stops what nobody wants."""

    def __init__(self, cache: Cache, scheduler: str = "") -> None:
        self.cache, self._scheduler = cache, scheduler
        self.workers: list[Worker] = []
        self._wants: dict[str, dict[str, _Want]] = defaultdict(dict)  # client: task key: want
        self._heard: dict[str, float] = {}
        self._queued: dict[str, float] = {}
        self._failures: dict[str, str] = {}
        self._crashed: set[str] = set()
        self._changed = threading.Condition()
        self._closed = False
        threading.Thread(target=self._keep_time, daemon=True).start()

    def warm_up(self) -> None:
        with self._changed:
            self._spawn(background=False)

    def want(self, client: str, tasks: Iterable[Task[Any]], *, refused: Collection[str] = ()) -> None:
        """The newest request wins: each task replaces the client's earlier ones of the same label.

        Tasks that need a step in `refused`, which the user has cancelled, are dropped.
        """
        asked = {each.key: each for each in tasks}
        labels = {each.label for each in asked.values()}
        with self._changed:
            self._heard[client] = time.monotonic()
            earlier = self._wants[client]
            wants = {key: want for key, want in earlier.items() if want.task.label not in labels}
            wants |= {key: earlier.get(key) or _Want(each) for key, each in asked.items()}
            self._wants[client] = {
                key: want for key, want in wants.items() if not self.missing(want.task).keys() & set(refused)
            }
            self._dispatch()

    def wait(self, client: str, wanted: Task[Any]) -> Any:
        while True:
            try:
                return self.cache[wanted.key]
            except KeyError:
                pass
            with self._changed:
                if failure := self.failure(wanted):
                    raise InputError(failure)
                if self._closed:
                    raise InputError("The server is stopping.")
                self.want(client, [wanted])
                self._changed.wait(TICK_SECONDS)

    def pending(self, client: str, key: str) -> Task[Any] | None:
        """The task with this key, if the client wants it and it has neither finished nor failed."""
        with self._changed:
            want = self._wants.get(client, {}).get(key)
            return want.task if want and key not in self.cache and not self.failure(want.task) else None

    def failure(self, wanted: Task[Any]) -> str:
        failures = dict(self._failures)
        return next((failures[key] for key in self.missing(wanted) if key in failures), "")

    def forget_failures(self) -> None:
        with self._changed:
            self._failures.clear()
            self._crashed.clear()

    def activity(self, client: str) -> list[Activity]:
        """The steps that are running or next in line for this client."""
        with self._changed:
            running = {worker.job.key: worker for worker in self.workers if worker.job}
            return [
                Activity(key, step.label, worker.step, worker.fraction)
                if (worker := running.get(key))
                else Activity(key, step.label, "Waiting for a worker", None)
                for key, step in self._next_steps(self._wants.get(client, {}).values()).items()
            ]

    def missing(self, wanted: Task[Any], done: Collection[str] = ()) -> dict[str, Task[Any]]:
        """The stages that have yet to run for `wanted`, itself last."""
        if wanted.key in done or wanted.key in self.cache:
            return {}
        steps: dict[str, Task[Any]] = {}
        for need in wanted.needs:
            steps |= self.missing(need, done)
        return steps | {wanted.key: wanted}

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for worker in self.workers:
                worker.process.kill()

    def _next_steps(self, wants: Iterable[_Want]) -> dict[str, Task[Any]]:
        steps: dict[str, Task[Any]] = {}
        for want in wants:
            missing = self.missing(want.task, want.done)
            if not missing.keys() & self._failures.keys():
                steps |= {k: s for k, s in missing.items() if not any(n.key in missing for n in s.needs)}
        return steps

    def _dispatch(self) -> None:
        if self._closed:
            return
        now = time.monotonic()
        for client, heard in list(self._heard.items()):
            if now - heard > ABSENT_SECONDS:
                del self._heard[client], self._wants[client]
            else:
                wants = self._wants[client].items()
                self._wants[client] = {
                    k: w for k, w in wants if k not in self.cache and not self.failure(w.task)
                }
        steps = self._next_steps(want for wants in self._wants.values() for want in wants.values())
        for worker in self.workers:
            if worker.job is None or steps.pop(worker.job.key, None) is not None:
                continue
            if worker.cancelled_at is None:
                worker.cancel()
            elif now - worker.cancelled_at > CANCEL_GRACE_SECONDS[worker.background]:
                worker.process.kill()
        self._queued = {key: self._queued.get(key, now) for key in steps}
        for key, step in steps.items():
            if free := self._free_worker(step.background, waited=now - self._queued[key]):
                free.start(step)

    def _free_worker(self, background: bool, waited: float) -> Worker | None:
        lane = [worker for worker in self.workers if worker.background == background]
        for worker in lane:
            if worker.job is None:
                return worker
        soon_free = background and any(worker.cancelled_at for worker in lane)
        if not lane or (
            len(lane) < MOST_WORKERS[background] and waited > QUEUE_SECONDS[background] and not soon_free
        ):
            return self._spawn(background)
        return None

    def _spawn(self, background: bool) -> Worker:
        self.workers.append(Worker(self.cache, self._scheduler, background, self._ended))
        return self.workers[-1]

    def _ended(self, worker: Worker, outcome: str, message: str) -> None:
        with self._changed:
            job, worker.job = worker.job, None
            if outcome == "died":
                self.workers.remove(worker)
            if job and outcome == "done":
                for wants in self._wants.values():
                    wants.pop(job.key, None)
                    for want in wants.values():
                        want.done.add(job.key)
            elif job and outcome == "failed":
                self._failures[job.key] = message
            elif job and outcome == "died" and worker.cancelled_at is None:
                if job.key in self._crashed:
                    self._failures[job.key] = f"{job.label}: the worker stopped twice, perhaps out of memory."
                self._crashed.add(job.key)
            worker.cancelled_at = None
            self._dispatch()
            self._changed.notify_all()

    def _keep_time(self) -> None:
        while not self._closed:
            time.sleep(TICK_SECONDS)
            with self._changed:
                self._dispatch()
