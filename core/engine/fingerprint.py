"""Files known by their content."""

import hashlib
from functools import lru_cache
from pathlib import Path

SAMPLE_BYTES = 16_384


def fingerprint(path: Path) -> str:
    """The SHA-256 of a file. Pages ask at every redraw, so it is read again only on a sign of change."""
    status = path.stat()
    # Windows has no time of change that a copy cannot forge, so the file's two ends count as signs too.
    with path.open("rb") as file:
        head = file.read(SAMPLE_BYTES)
        file.seek(max(status.st_size - SAMPLE_BYTES, 0))
        ends = hash(head + file.read(SAMPLE_BYTES))
    return _sha256(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, ends)


@lru_cache(maxsize=4096)
def _sha256(path: Path, *_signs: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
