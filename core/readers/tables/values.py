"""Text as people and spreadsheets write it, turned into numbers, gaps and tidy labels."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Text: TypeAlias = pa.Array | pa.ChunkedArray

_GAPS = ["NA", "N/A", "NaN", "null", "<NA>", "#N/A"]
_NUMBER_GAPS = [
    *_GAPS,
    *["None", "ND", "n.d.", "n.a.", "no data", "unknown", "missing", "-", "--", "–", "—", ".", "?"],
    *["#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"],
]


def _spellings(marks: list[str]) -> list[str]:
    return sorted({"", *marks, *map(str.lower, marks), *map(str.upper, marks), *map(str.title, marks)})


TEXT_GAPS = _spellings(_GAPS)
NUMBER_GAPS = _spellings(_NUMBER_GAPS)

_PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_NUMBER_LIKE = re.compile(r"[-+−–(]?[.,]?\d[\d.,]*([eE][-+−]?\d+)?[-%)]?")
_GROUPED = r"^[+-]?[1-9]\d{0,2}(%s\d{3})+(%s\d*)?$"
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[-+−]?(?:\d*|[1-9]\d{0,2}(?:[.,]\d{3})+)([.,])\d+(?:[eE][-+]?\d+)?%?")


def looks_like_number(text: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(text))


def decimal_mark(values: Iterable[str]) -> str | None:
    """The mark that most of these values prove, or None if none proves one: 1,234 proves nothing."""
    votes = {".": 0, ",": 0}
    for value in values:
        found = _DECIMAL.fullmatch(value)
        if found and value.count(found[1]) == 1 and not _EITHER_WAY.fullmatch(value):
            votes[found[1]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def only_digits(text: Text) -> bool:
    """Whether every value is a whole number that a float holds exactly, as counts nearly always are."""
    return bool(pc.all(pc.ascii_is_decimal(text)).as_py() and pc.max(pc.binary_length(text)).as_py() < 16)


def to_numbers(text: Text, decimal: str) -> tuple[Text, Text]:
    """The numbers, null at gaps and at other text; and that other text."""
    text = without_gaps(text, NUMBER_GAPS)
    try:
        if decimal == ".":
            return text.cast(pa.float64()), text[:0]
        if not pc.any(pc.match_substring(text, ".")).as_py():
            return pc.replace_substring(text, ",", ".").cast(pa.float64()), text[:0]
    except pa.ArrowInvalid:
        pass
    plain = _respelled(text, decimal)
    valid = pc.match_substring_regex(plain, _PLAIN)
    return pc.if_else(valid, plain, None).cast(pa.float64()), text.filter(pc.invert(valid))


def _respelled(text: Text, decimal: str) -> Text:
    text = pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    thousands = "[, '’]" if decimal == "." else "[. '’]"
    for pattern, spelling in (("[−–‐]", "-"), (r"^\((.*)\)$|^([^-]+)-$", r"-\1\2"), (" ?%$", "")):
        text = pc.replace_substring_regex(text, pattern, spelling)
    grouped = pc.match_substring_regex(text, _GROUPED % (thousands, re.escape(decimal)))
    text = pc.if_else(grouped, pc.replace_substring_regex(text, thousands, ""), text)
    return pc.replace_substring(text, ",", ".") if decimal == "," else text


def holds_numbers(text: Text, decimal: str) -> bool:
    """Whether a column is one of numbers, allowing for a stray word, and not codes such as 007."""
    if pc.any(pc.match_substring_regex(text, r"^0\d+$")).as_py():
        return False
    numbers, others = to_numbers(text, decimal)
    found = len(numbers) - numbers.null_count
    if not len(others):
        return found > 0 or not pc.any(pc.match_substring_regex(text, "(?i)unknown|none")).as_py()
    if len(others) > max(found // 20, 1) or found < 3:
        return False
    # Chromosomes 1 to 22 with X and Y are labels, not numbers with mistakes.
    distinct = pc.unique(numbers.drop_null()).to_numpy()
    return bool(len(distinct) > min(50, found // 2) or (distinct % 1).any() or len(others) == 1)


def without_gaps(text: Text, gaps: list[str] = TEXT_GAPS) -> Text:
    return pc.if_else(pc.is_in(text, pa.array(gaps, text.type)), None, text)


def tidy_text(text: Text) -> Text:
    """Without surrounding space, with accents in one form, and without the apostrophe that exports add."""
    text = pc.utf8_trim(text, " \t\r\n\0\xa0\u200b\u3000\ufeff")
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = as_arrow(as_series(text).str.normalize("NFC")).cast(text.type)
    if pc.any(pc.starts_with(text, "'")).as_py():
        text = pc.replace_substring_regex(text, "^'([=+@-])", r"\1")
    return text


def as_series(column: Text) -> pd.Series:
    """Text as pandas' Arrow-backed `str`, and whole numbers without gaps as integers."""
    if not pa.types.is_floating(column.type):
        return pd.Series(pd.array(column.cast(pa.large_string()), dtype="str"))
    numbers = column.to_numpy(zero_copy_only=False)
    numbers = np.where(np.isinf(numbers), np.nan, numbers)
    whole = (np.abs(numbers) < 2**53).all() and (numbers == np.rint(numbers)).all()
    return pd.Series(numbers.astype(np.int64) if whole else numbers)


def as_written(text: Text) -> pd.Series:
    """A column as numbers if they would be written back letter for letter, and otherwise as text."""
    if only_digits(text) and not pc.any(pc.starts_with(text, "0")).as_py():
        return pd.Series(text.cast(pa.int64()).to_numpy())
    try:
        numbers = without_gaps(text, [""]).cast(pa.float64())
    except pa.ArrowInvalid:
        return as_series(text)
    same = pc.all(pc.and_(pc.equal(numbers.cast(text.type), text), pc.is_finite(numbers))).as_py()
    return as_series(numbers if same else text)


def as_arrow(text: pd.Series) -> pa.ChunkedArray:
    column = pa.array(text, pa.large_string(), from_pandas=True)
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def one_spelling(labels: pd.Series) -> tuple[pd.Series, dict[str, str]]:
    """Labels that differ only in case, width or a full stop, spelled the commonest way; and the changes."""
    common = labels.value_counts().index.to_series()
    plain = common.str.normalize("NFKC").str.casefold().str.rstrip(".")
    usual = common.groupby(plain).transform("first")
    changes = usual[(usual != common) & (plain.str.len() > 2)].to_dict()
    return (labels.mask(labels.isin(changes), labels.map(changes)) if changes else labels), changes
