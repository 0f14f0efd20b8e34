"""The only two places whose files a browser can name: the --data folder, and the workspace's uploads.

A file's place is `data/<path in the folder>` or `uploads/<fingerprint>/<name>`.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from screenroom.core.engine.fingerprint import fingerprint
from screenroom.core.errors import InputError

LONGEST_NAME_BYTES = 200


@dataclass(frozen=True)
class Entry:
    place: str
    name: str
    size: int | None  # None for a folder


class Folders:
    def __init__(self, uploads: Path, data: Path | None) -> None:
        self.uploads = uploads.resolve()
        self.data = data.resolve() if data else None

    def path(self, place: str) -> Path:
        """The file or folder at `place`, as long as it is inside, links followed."""
        top, _, rest = place.partition("/")
        root = {"data": self.data, "uploads": self.uploads}.get(top)
        if root is None or "\0" in rest or not Path(os.path.realpath(root / rest)).is_relative_to(root):
            raise InputError(f"{place} is outside the --data folder and the workspace.")
        return root / rest

    def file(self, place: str) -> Path:
        path = self.path(place)
        if not os.path.isfile(path):
            raise InputError(f"There is no file at {place}.")
        return path

    def listing(self, place: str = "data") -> list[Entry]:
        """What a folder holds, folders first, without hidden files or links that lead outside."""
        folder, entries = self.path(place), []
        if not os.path.isdir(folder):
            raise InputError(f"There is no folder at {place}.")
        for name in os.listdir(folder):
            try:
                path = self.path(f"{place}/{name}")
                if not name.startswith("."):
                    entries.append(
                        Entry(f"{place}/{name}", name, None if path.is_dir() else path.stat().st_size)
                    )
            except (InputError, OSError):
                continue
        return sorted(entries, key=lambda entry: (entry.size is not None, entry.name.casefold()))

    def named(self, name: str) -> Iterator[str]:
        """The places of all files with this name."""
        for top, root in (("uploads", self.uploads), ("data", self.data)):
            for folder, _, names in os.walk(root) if root else ():
                if root and name in names:
                    yield f"{top}/{(Path(folder) / name).relative_to(root).as_posix()}"

    def receive(self, name: str, content: IO[bytes]) -> str:
        """Keep an upload, whole or not at all, under its own name. Returns its place."""
        name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ")
        if not name or len(name.encode()) > LONGEST_NAME_BYTES:
            raise InputError(f"A file needs a name of 1 to {LONGEST_NAME_BYTES} characters.")
        self.uploads.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.uploads, prefix=".") as scratch:
            partial = Path(scratch) / "partial"
            with partial.open("wb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
            place = f"uploads/{fingerprint(partial)[:20]}/{name}"
            path = self.path(place)
            path.parent.mkdir(exist_ok=True)
            if not path.exists():
                partial.replace(path)
        return place
