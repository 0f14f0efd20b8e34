"""Finding columns by name, whatever their letter case, spacing and punctuation."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from screenroom.core.errors import InputError
from screenroom.core.readers.account import shortened, some
from screenroom.core.readers.choices import NONE, ask


@lru_cache(maxsize=100_000)
def key(name: str) -> str:
    """`Metadata_Plate`, `plate` and `PLATE ` are one name."""
    letters = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"^(image)?metadata(?=.)", "", letters)


def words(name: str) -> list[str]:
    """`AreaShape_Center_X` is area, shape, center, x."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def find(columns: Iterable[str], aliases: str) -> str | None:
    """The column with the first of these space-separated names that any has."""
    return next(iter(find_all(columns, aliases)), None)


def find_all(columns: Iterable[str], aliases: str) -> list[str]:
    by_key: dict[str, list[str]] = {}
    for column in columns:
        by_key.setdefault(key(column), []).append(column)
    return [column for alias in aliases.split() for column in by_key.get(key(alias), [])]


def named(columns: Sequence[str], name: str) -> str | None:
    """The column that a user means by `name`."""
    return name if name in columns else next((each for each in columns if key(each) == key(name)), None)


def pick(columns: Sequence[str], chosen: str | None, aliases: str) -> str | None:
    """The user's column in a table that has it, and otherwise the one with a usual name."""
    if chosen == NONE:
        return None
    return (named(columns, chosen) if chosen else None) or find(columns, aliases)


def check_chosen(choice: str, chosen: str | Sequence[str] | None, columns: Sequence[str], files: str) -> None:
    for name in [chosen] if isinstance(chosen, str) else chosen or ():
        if name != NONE and not matching(columns, [name]):
            raise InputError(
                f"{files}: none of the columns ({some(dict.fromkeys(columns), 8)}) is called "
                f"“{shortened(name)}”, which was given as {ask(choice)}."
            )


def matching(columns: Sequence[str], patterns: Sequence[str]) -> set[str]:
    found = set()
    for pattern in patterns:
        if "*" in pattern and pattern not in columns:
            literal = pattern.casefold().replace("[", "[[]")
            found |= {column for column in columns if fnmatchcase(column.casefold(), literal)}
        elif column := named(columns, pattern):
            found.add(column)
    return found


def distinct(names: Iterable[str]) -> list[str]:
    """Names made unique: a second `area` becomes `area (2)`."""
    taken: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        unique = name
        while unique in taken:
            repeats[name] += 1
            unique = f"{name} ({repeats[name] + 1})"
        taken[unique] = None
    return list(taken)


def natural_order(name: str) -> list[tuple[int, str]]:
    """Sorts plate2 before plate10."""
    return [(int(digits or 0), text) for digits, text in re.findall(r"(\d{1,18})|(\D+)", name.casefold())]
