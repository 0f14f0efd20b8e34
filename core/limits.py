"""How much Screenroom takes on. Each limit is above real use, and is checked before the work starts."""

from pathlib import Path

import psutil

from screenroom.core.errors import InputError

GB = 10**9

UPLOAD_BYTES = 2 * GB  # one file sent from the browser; larger ones open from the --data folder
UNPACKED_BYTES = 100 * GB  # one file, after decompression
WORKBOOK_BYTES = 2 * GB  # an Excel workbook after decompression: its sheets are read whole
LINE_BYTES = 8_000_000
BLANK_LINES = 5_000_000  # in a run; a spreadsheet saves up to a million
COLUMNS = 20_000
ROWS = 100_000_000  # in any one table
CELLS = 25_000_000
GENES = 2_000_000
SETS = 200_000  # in one file
SETS_BYTES = GB // 2  # one GMT or GAF file, or list
SETS_LINES = 5_000_000
SEQUENCES = 50_000_000
SEQUENCE_LETTERS = 1_000


def check_limit(amount: float, limit: int, what: str, name: str) -> None:
    """Refuse `name` if it has more than `limit` of `what`, such as "rows" or "bytes unpacked"."""
    if amount > limit:
        raise InputError(f"{name} has more than {limit:,} {what}, which is Screenroom's limit.")


def check_memory(needed: float, what: str, advice: str = "Open fewer files at once") -> None:
    """Refuse a job that needs more bytes than are free, before the system has to kill it."""
    free = free_memory()
    if needed > free:
        raise InputError(
            f"{what} needs about {size_in_words(needed)} of memory, and {size_in_words(free)} is free. "
            f"{advice}, or use a larger machine."
        )


def free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    # In a container, the system's figure is the host's.
    try:
        allowed = int(Path("/sys/fs/cgroup/memory.max").read_text())
    except (OSError, ValueError):
        return free
    return min(free, allowed - psutil.Process().memory_info().rss)


def size_in_words(size: float) -> str:
    for unit, scale in (("GB", GB), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:,.{0 if size >= 10 * scale else 1}f} {unit}".replace(".0 ", " ")
    return f"{size:.0f} bytes"
