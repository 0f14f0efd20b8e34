"""Data sets: files in their roles, with fingerprints, and the user's corrections to how they are read."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from screenroom.core.analyses import ANALYSES
from screenroom.core.engine.fingerprint import fingerprint
from screenroom.core.engine.settings import Settings, changed
from screenroom.core.engine.tasks import Task, digest
from screenroom.core.errors import InputError
from screenroom.core.workspace.folders import Folders
from screenroom.core.workspace.store import Store, now

EXAMPLE = "example"


@dataclass(frozen=True)
class Source:
    role: str
    name: str
    sha256: str
    size: int
    place: str = field(default="", compare=False)  # where it was last seen

    @classmethod
    def of(cls, role: str, path: Path, place: str = "") -> "Source":
        return cls(role, path.name, fingerprint(path), path.stat().st_size, place)


@dataclass(frozen=True)
class Dataset:
    analysis: str
    name: str = field(compare=False)
    sources: tuple[Source, ...] = ()  # none for the simulated example
    choices: dict[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        """The same on every machine, for the same files read the same way."""
        files = [(each.role, each.name, each.sha256) for each in self.sources]
        return digest([self.analysis, files, self.choices])[:12] if files else EXAMPLE

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Dataset":
        sources = tuple(Source(**source) for source in record["sources"])
        return cls(record["analysis"], record["name"], sources, record["choices"])


def example(analysis: str) -> Dataset:
    return Dataset(analysis, "Simulated example")


class Datasets:
    def __init__(self, store: Store, folders: Folders) -> None:
        self._store, self._folders = store, folders

    def listed(self, analysis: str = "") -> list[Dataset]:
        """The user's own data sets, newest first."""
        rows = self._store.rows("SELECT record FROM datasets WHERE listed ORDER BY opened DESC")
        found = [Dataset.from_record(json.loads(record)) for (record,) in rows]
        return [dataset for dataset in found if analysis in ("", dataset.analysis)]

    def get(self, identifier: str, analysis: str = "") -> Dataset:
        if analysis and identifier in ("", EXAMPLE):
            return example(analysis)
        for (record,) in self._store.rows("SELECT record FROM datasets WHERE id = ?", identifier):
            dataset = Dataset.from_record(json.loads(record))
            if analysis in ("", dataset.analysis):
                return dataset
        raise InputError(f"This workspace has no data set {identifier!r} for this page. Choose another.")

    def open(self, analysis: str, places: Mapping[str, Sequence[str]], name: str = "") -> Dataset:
        """Register files by role. Files that were opened before come back with their corrections."""
        wanted = ANALYSES[analysis]
        for role in wanted.required:
            if not places.get(role):
                raise InputError(f"The {role} file is missing. {wanted.roles[role]}")
        sources = tuple(
            Source.of(role, self._folders.file(place), place)
            for role in wanted.roles
            for place in places.get(role, ())
        )
        dataset = Dataset(analysis, name or sources[0].name, sources)
        for (record,) in self._store.rows("SELECT record FROM datasets ORDER BY opened"):
            earlier = Dataset.from_record(json.loads(record))
            if earlier.analysis == analysis and set(earlier.sources) == set(sources):
                dataset = replace(dataset, name=name or earlier.name, choices=earlier.choices)
        return self._save(dataset)

    def correct(self, dataset: Dataset, choices: Settings, name: str = "") -> Dataset:
        """The same files read another way. Reviews and links that name the old reading keep it."""
        corrected = replace(dataset, name=name or dataset.name, choices=changed(choices))
        return self._save(corrected, instead_of=dataset.id)

    def unlist(self, identifier: str) -> None:
        """Take a data set off the lists. Its files stay, as reviews may need them."""
        with self._store.changing() as database:
            database.execute("UPDATE datasets SET listed = 0 WHERE id = ?", [identifier])

    def task(self, dataset: Dataset, choices: Settings | None = None) -> Task[Any]:
        """The task that reads the data set, or an error that names the file that has changed."""
        analysis = ANALYSES[dataset.analysis]
        if not dataset.sources:
            return analysis.example()
        sources = tuple(replace(source, place=self._locate(source)) for source in dataset.sources)
        if [each.place for each in sources] != [each.place for each in dataset.sources]:
            record = json.dumps(asdict(replace(dataset, sources=sources)))
            with self._store.changing(announce=False) as database:
                database.execute("UPDATE datasets SET record = ? WHERE id = ?", [record, dataset.id])
        files = {
            role: [self._folders.file(each.place) for each in sources if each.role == role]
            for role in analysis.roles
        }
        return analysis.read(files, choices or analysis.choices.from_state(dataset.choices))

    def _locate(self, source: Source) -> str:
        if self._holds(source.place, source):
            return source.place
        namesakes = list(self._folders.named(source.name))
        for place in namesakes:
            if self._holds(place, source):
                return place
        if source.place in namesakes:
            raise InputError(
                f"{source.name} has changed since this data set was opened, so its numbers cannot be "
                "reproduced. Restore the file, or open the new one from the home page."
            )
        raise InputError(
            f"This data set needs {source.name} (SHA-256 {source.sha256[:12]}…), "
            + ("and the file of that name here has changed. " if namesakes else "which is not here. ")
            + "Put the original in the --data folder, or upload it on the home page."
        )

    def _holds(self, place: str, source: Source) -> bool:
        with suppress(InputError, OSError):
            path = self._folders.file(place)
            return path.stat().st_size == source.size and fingerprint(path) == source.sha256
        return False

    def _save(self, dataset: Dataset, instead_of: str = "") -> Dataset:
        with self._store.changing() as database:
            database.execute("UPDATE datasets SET listed = 0 WHERE id = ?", [instead_of])
            database.execute("DELETE FROM datasets WHERE id = ?", [dataset.id])
            insert_dataset(database, dataset)
        return dataset


def insert_dataset(database: sqlite3.Connection, dataset: Dataset) -> None:
    database.execute(
        "INSERT OR IGNORE INTO datasets VALUES (?, ?, 1, ?)", [dataset.id, now(), json.dumps(asdict(dataset))]
    )
