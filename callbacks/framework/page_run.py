"""A run on behalf of a browser. It leaves slow stages to the workers, and records what was asked of it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from screenroom.core.analyses import ANALYSES
from screenroom.core.engine.run import Group, Result, Run
from screenroom.core.engine.settings import describe
from screenroom.core.engine.tasks import Task, compute
from screenroom.core.errors import InputError
from screenroom.core.workspace.datasets import Dataset
from screenroom.core.workspace.reviews.notes import Note
from screenroom.core.workspace.reviews.records import Reviews
from screenroom.core.workspace.workspace import Workspace

# Among the names that a panel read: it depends on the workspace's contents, or on the whole address.
STORE, EVERYTHING = "@store", "@everything"


class Pending(BaseException):
    """A stage is not ready. Not an `Exception`, so that it passes through the code that asked."""


@dataclass
class Trail:
    """What one panel used, which tells when it must be drawn again."""

    reads: set[str] = field(default_factory=set)
    awaited: dict[str, Task[Any]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)  # of stages that the panel did without


class PageRun(Run):
    """With `patient`, as for a download, `result` waits for the workers and does not raise `Pending`."""

    def __init__(
        self, workspace: Workspace, page: str, state: Mapping[str, Any], client: str, *, patient: bool = False
    ) -> None:
        self._workspace, self.page, self.client, self._patient = workspace, page, client, patient
        self.state, self.results = state, workspace.jobs.cache
        self.trail = Trail()

    def under(self, state: Mapping[str, Any]) -> "PageRun":
        """The same page with other settings, such as the pinned ones."""
        other = PageRun(self._workspace, self.page, state, self.client, patient=self._patient)
        other.trail.awaited, other.trail.errors = self.trail.awaited, self.trail.errors
        return other

    @property
    def workspace(self) -> Workspace:
        self.trail.reads.add(STORE)
        return self._workspace

    @property
    def reviews(self) -> Reviews:
        """Unlike `workspace`, this does not redraw the panel when someone else changes the store."""
        return self._workspace.reviews

    @property
    def dataset(self) -> Dataset:
        self.trail.reads.add("data")
        return self._dataset

    @property
    def data(self) -> Task[Any]:
        self.trail.reads.add("data")
        return self._reading

    def text(self, name: str) -> str:
        """One of the parameters that all pages have: data, review, pin, tab, theme or present."""
        self.trail.reads.add(name)
        return str(self.state.get(name) or "")

    def settings(self, group: type[Group]) -> Group:
        self.trail.reads.update(each.name for each in describe(group))
        return super().settings(group)

    def result(self, wanted: Task[Result]) -> Result:
        with suppress(KeyError):
            return self._workspace.quick[wanted.key]
        with suppress(KeyError):
            return self.results[wanted.key]
        if self._patient:
            return self._workspace.jobs.wait(f"{self.client} download", wanted)
        if failure := self._workspace.jobs.failure(wanted):
            raise InputError(failure)
        self.trail.awaited[wanted.key] = wanted
        raise Pending

    def if_ready(self, wanted: Task[Result]) -> Result | None:
        if self._patient:
            return super().if_ready(wanted)
        try:
            return self.result(wanted)
        except InputError as error:
            self.trail.errors.append(str(error))
        except Pending:
            pass
        return None

    def quick(self, wanted: Task[Result]) -> Result:
        with suppress(KeyError):
            return self._workspace.quick[wanted.key]
        inputs = {need.key: self.result(need) for need in wanted.needs}
        return self._workspace.quick.keep(wanted.key, compute(wanted, inputs))

    def notes(self) -> tuple[Note, ...]:
        review = self.text("review")
        return self.workspace.reviews.notes(review) if review else ()

    def selection(self, name: str) -> tuple[str, ...]:
        review = self.text("review")
        key = f"selection {review} {name}"  # a saved selection never changes
        with suppress(KeyError):
            return self._workspace.quick[key]
        return self._workspace.quick.keep(key, self._workspace.reviews.members(review, name))

    @cached_property
    def _dataset(self) -> Dataset:
        return self._workspace.datasets.get(self.text("data"), self.page if self.page in ANALYSES else "")

    @cached_property
    def _reading(self) -> Task[Any]:
        return self._workspace.datasets.task(self._dataset)
