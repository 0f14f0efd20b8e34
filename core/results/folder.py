"""A folder of results. It holds one run's, whole, and whatever else is in it is left alone."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from screenroom.core.engine.fingerprint import fingerprint
from screenroom.core.engine.parallel import in_threads
from screenroom.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

RECORD = "settings.json"
LOCK, SCRATCH = ".screenroom.lock", ".screenroom.partial"
UNLISTED_SECONDS = 60  # 0.1.0 listed no files, and wrote them all within this time of its record


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make sure, before the work starts, that the folder can be written and that no other run will."""
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    with ExitStack() as cleanup:
        for each in reversed(made):
            cleanup.callback(_remove_if_empty, each)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            cleanup.enter_context(FileLock(folder / LOCK, blocking=False))
            cleanup.callback(_remove_lock, folder / LOCK)
            cleanup.callback(shutil.rmtree, folder / SCRATCH, ignore_errors=True)
            shutil.rmtree(folder / SCRATCH, ignore_errors=True)  # of a run that was killed
            (folder / SCRATCH).mkdir()
        except Timeout:
            raise InputError(f"Another run is writing to {folder}. Choose another folder, or wait.") from None
        except OSError as error:
            raise InputError(f"Results cannot be written to {folder}: {error.strerror}.") from None
        yield


def write_results(
    folder: Path,
    files: Mapping[str, "pd.DataFrame | bytes"],
    record: Mapping[str, Any],
    inputs: Sequence[Path] = (),
) -> list[str]:
    """Replace an earlier run's files in a `claimed` folder with these and `record`. Returns the names."""
    from screenroom.core.results.exports import write_csv

    scratch, ours = folder / SCRATCH, _earlier_results(folder, [*files, "report.html"])
    read = {name for name in {*files, *ours} if _is_one_of(folder / name, inputs)}
    # A saved reference that was this run's input is what the run would save again.
    saved_again = {name for name in read if isinstance(files.get(name), bytes)}
    refuse_to_overwrite(folder, [name for name in files if name not in saved_again], inputs, ours)
    written = [name for name in files if name not in read]

    def write(name: str) -> str:
        content = files[name]
        if isinstance(content, bytes):
            (scratch / name).write_bytes(content)
        else:
            write_csv(content, scratch / name)
        return fingerprint(scratch / name)

    listed = dict(zip(written, in_threads(write, written, step="Writing the results"), strict=True))
    listed |= {name: fingerprint(folder / name) for name in sorted(read & ours)}
    text = json.dumps({**record, "files": listed}, indent=2, ensure_ascii=False, default=str)
    (scratch / RECORD).write_text(text, "utf-8")
    # The record leaves first and arrives last, so that it never stands beside another run's files.
    leaving = sorted(ours - read, key=lambda name: name != RECORD)
    _move_all(
        [(folder / name, scratch / f"earlier {name}") for name in leaving]
        + [(scratch / name, folder / name) for name in (*written, RECORD)]
    )
    return [*written, RECORD]


def refuse_to_overwrite(
    folder: Path, names: Sequence[str], inputs: Sequence[Path], ours: set[str] | None = None
) -> None:
    """Raise if one of these files is an input, or is anything but `ours`, an earlier run's results."""
    ours = _earlier_results(folder, names) if ours is None else ours
    for path in (folder / name for name in (*names, RECORD)):
        if _is_one_of(path, inputs):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another folder.")
        if path.name not in ours and os.path.lexists(path):
            raise InputError(
                f"{path} is not as an earlier run left it, and would be overwritten. "
                "Move it, or choose another folder."
            )


def _earlier_results(folder: Path, usual: Sequence[str]) -> set[str]:
    """The names of the files that an earlier run wrote, and that nobody has changed since."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        if not record["command"].startswith("screenroom "):
            return set()
        present = {path.name: path for path in folder.iterdir() if path.is_file()}
        if "files" in record:
            listed = record["files"].items()
            return {
                RECORD,
                *(n for n, sha256 in listed if n in present and fingerprint(present[n]) == sha256),
            }
        finished = present[RECORD].stat().st_mtime
        times = {name: present[name].stat().st_mtime for name in (*usual, RECORD) if name in present}
        return {name for name, time in times.items() if abs(time - finished) < UNLISTED_SECONDS}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return set()


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """All or none. On Windows, a file that is open in Excel cannot be moved."""
    with ExitStack() as undo:
        for source, target in moves:
            try:
                source.replace(target)
            except PermissionError:
                raise InputError(f"{source} cannot be replaced. Close it, and run again.") from None
            undo.callback(target.replace, source)
        undo.pop_all()


def _is_one_of(path: Path, others: Sequence[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove_lock(path: Path) -> None:
    with suppress(OSError):  # on Windows the library removes it, once it is closed
        path.unlink()
