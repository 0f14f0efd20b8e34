"""Which files each correction is about, so that it stays with them when other files change."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from screenroom.core.analyses import ANALYSES

if TYPE_CHECKING:
    from screenroom.core.workspace.datasets import Dataset

# The roles of the files that a choice is about. Any other choice is about the main files.
ROLES_OF = {
    "guide_column": ("counts", "library"),
    "count_column": ("counts", "query", "reference", "clean"),
    "gene_column": ("counts", "library", "genes"),
    "join_column": ("join",),
    "join_sheet": ("join",),
    "identifier_columns": ("cells",),
    "score_column": ("cells", "scores"),
    "truth_column": ("cells", "scores"),
    "turn_plate": ("counts",),
    "mirror_plate": ("counts",),
    "flip_plate": ("counts",),
    "swap_plates": ("counts",),
}
# Choices that list a value for each file of a role.
FOR_EACH_FILE = {"cells": "cell_plates", "counts": "count_plates"}


def inherited(dataset: "Dataset", earlier: Sequence["Dataset"]) -> dict[str, Any]:
    """The corrections last made for `dataset`'s files, among `earlier` data sets listed newest first."""
    main = ANALYSES[dataset.analysis].main_role
    choices: dict[str, Any] = {}
    for name in {name for each in earlier for name in each.choices} - set(FOR_EACH_FILE.values()):
        files = {source for source in dataset.sources if source.role in ROLES_OF.get(name, (main,))}
        last = next((each.choices for each in earlier if files & set(each.sources)), {})
        if name in last:
            choices[name] = last[name]
    for role, name in FOR_EACH_FILE.items():
        given = {}
        for each in reversed(earlier):
            sources = each.in_role(role)
            for source, value in zip(sources, each.choices.get(name) or [""] * len(sources), strict=False):
                # Two files may have one name and content, and differ only in their folders.
                given[source.sha256, source.path] = given[source.sha256, ""] = value
        values = [
            given.get((source.sha256, source.path), given.get((source.sha256, ""), ""))
            for source in dataset.in_role(role)
        ]
        if any(values):
            choices[name] = values
    return choices
