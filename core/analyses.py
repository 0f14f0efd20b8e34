"""The three analyses: their commands, the files that they take, and where their code is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from screenroom.core.settings import Settings
from screenroom.core.stages import Task, task


@dataclass(frozen=True)
class Analysis:
    """Its modules are imported on first use, so that a command loads only its own."""

    name: str  # also its page's address
    command: str
    purpose: str
    roles: Mapping[str, str]  # role of a file: help. The first is the command's argument
    required: tuple[str, ...]
    package: str
    reader: str
    choices_class: str

    @property
    def pipeline(self) -> Any:
        return import_module(f"screenroom.core.{self.package}.pipeline")

    @property
    def choices(self) -> type[Settings]:
        return getattr(import_module("screenroom.core.readers"), self.choices_class)

    def example(self) -> Task[Any]:
        return task("Simulating the example", _simulate, self.package)

    def read(self, files: Mapping[str, Sequence[Path]], choices: Settings) -> Task[Any]:
        named = {role: [str(path) for path in paths] for role, paths in files.items() if paths}
        statuses = [path.stat() for paths in files.values() for path in paths]
        versions = [(status.st_size, status.st_mtime_ns) for status in statuses]
        return task("Reading the files", _read, self.reader, named, choices, versions)


def _simulate(package: str) -> Any:
    return import_module(f"screenroom.core.{package}.simulate").example()


def _read(reader: str, files: dict[str, list[str]], choices: Settings, _versions: object) -> Any:
    """`_versions` only names the stage, so that an edited file is read again."""
    read = getattr(import_module("screenroom.core.readers"), reader)
    return read(**{role: list(map(Path, paths)) for role, paths in files.items()}, choices=choices)


ANALYSES = {
    analysis.name: analysis
    for analysis in (
        Analysis(
            name="cells",
            command="assign",
            purpose="Assign guides to the cells of a pooled imaging screen.",
            roles={
                "cells": "Cell tables or spaCR databases.",
                "counts": "Reads for each well and guide.",
                "scores": "Classifier scores, if the cell tables lack them.",
                "library": "A table of guides and their genes.",
            },
            required=("cells", "counts"),
            package="guides",
            reader="read_screen",
            choices_class="ScreenChoices",
        ),
        Analysis(
            name="discovery",
            command="discover",
            purpose="Find what a map of genes says about the unmeasured ones.",
            roles={"genes": "The gene table.", "join": "Tables to join on by gene identifier."},
            required=("genes",),
            package="discovery",
            reader="read_genes",
            choices_class="GeneChoices",
        ),
        Analysis(
            name="repertoire",
            command="scale",
            purpose="Flag anomalous immune receptor sequences.",
            roles={
                "query": "The samples to screen.",
                "reference": "Normal sequences or a saved reference. Without one, samples screen themselves.",
                "clean": "Sequences known to be clean, to calibrate on.",
                "calibration": "A saved calibration, from Screenroom or LZGraphs.",
            },
            required=("query",),
            package="repertoire",
            reader="read_repertoires",
            choices_class="RepertoireChoices",
        ),
    )
}
