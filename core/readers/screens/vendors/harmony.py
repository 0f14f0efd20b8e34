"""Revvity's Harmony and Columbus."""

from screenroom.core.readers.tables.names import find
from screenroom.core.readers.tables.table import Table

PLATE_COLUMN = "Plate Name"
NOT_FEATURES = {
    "identifier": r"\b(object|roi) no\b|^plane$",
    "describes a whole image or well": r"^cell count$",
}


def plate_above(table: Table) -> str:
    """Harmony names the plate only in the lines above `[Data]`."""
    return table.preamble.get(find(table.preamble, "PlateName") or "", "")
