"""The running account of what was understood, assumed and set aside while files are read."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from screenroom.core.plural import counted
from screenroom.core.readers.data import Reading


class Account:
    def __init__(self, so_far: Reading | None = None) -> None:
        so_far = so_far or Reading()
        self.roles = {role: [columns] for role, columns in so_far.roles.items()}
        self.chosen = {choice: list(values) for choice, values in so_far.chosen.items()}
        self.aside = Counter(so_far.set_aside)
        self.notes = {text: text in so_far.warnings for text in so_far.notes}  # whether each is a warning
        self.left_out = dict(so_far.left_out)

    def role(self, role: str, *columns: str | None, choice: str = "") -> None:
        for column in filter(None, columns):
            self.roles.setdefault(role, []).append(column)
        if choice:
            self.choose(choice, *columns)

    def choose(self, choice: str, *values: str | None) -> None:
        self.chosen.setdefault(choice, []).extend(filter(None, values))

    def set_aside(self, reason: str, rows: int) -> None:
        if rows:
            self.aside[reason] += int(rows)

    def note(self, text: str) -> None:
        self.notes.setdefault(text, False)

    def warn(self, text: str) -> None:
        self.notes[text] = True

    def reading(self) -> Reading:
        return Reading(
            roles={role: ", ".join(dict.fromkeys(columns)) for role, columns in self.roles.items()},
            set_aside=dict(self.aside.most_common()),
            notes=tuple(self.notes),
            warnings=tuple(text for text, warning in self.notes.items() if warning),
            chosen={choice: tuple(values) for choice, values in self.chosen.items()},
            left_out=dict(self.left_out),
        )


def some(values: Iterable[object], most: int = 3) -> str:
    """The first few values, on one line, for a message."""
    first = [shortened(value) for value in islice(values, most + 1)]
    return ", ".join(first[:most]) + ("…" if len(first) > most else "")


def files_named(names: Iterable[str]) -> str:
    first, *others = list(names) or [""]
    return (
        f"{first} and {counted(len(others), 'other file')}"
        if len(others) > 1
        else " and ".join([first, *others])
    )


def shortened(value: object, letters: int = 60) -> str:
    text = " ".join("".join(each if each.isprintable() else " " for each in str(value)[:500]).split())
    return text if len(text) <= letters else text[: letters - 1] + "…"
