"""What kind of file a path is, judged by its contents, and its bytes once unpacked."""

import bz2
import codecs
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.readers.choices import ask

Paths = Sequence[str | os.PathLike[str]] | str | os.PathLike[str]

BLOCK_BYTES = 16_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]

_PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}
_TABLES = {
    b"PAR1": "parquet",
    b"SQLite format 3\0": "database",
    b"\x89HDF": "anndata",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_OTHERS = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"II*\0": "an image",
    b"MM\0*": "an image",
    b"GIF8": "an image",
    b"{\\rtf": "a word processor's document",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
    b"X\n\0\0": "an R data file",
    b"RDX": "an R data file",
    b"BAM\1": "a file of aligned reads",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
    b"version https://git-lfs": "a Git LFS pointer",
}


def as_paths(given: Paths | None) -> list[Path]:
    single = isinstance(given, str | os.PathLike)
    paths = [Path(each) for each in ([given] if single else given or ())]  # type: ignore[arg-type, union-attr]
    for index, path in enumerate(paths):
        if not path.is_file():
            problem = "is a folder: choose the files in it" if path.is_dir() else "does not exist"
            raise InputError(f"{path.name or path} {problem}.")
        if any(path.samefile(earlier) for earlier in paths[:index]):
            raise InputError(f"{path.name} is given twice.")
    return paths


def names_of(paths: Sequence[Path]) -> list[str]:
    """Each file's name, with as many of its folders as tell it from the others."""
    for depth in range(1, 5):
        names = ["/".join(path.absolute().parts[-depth:]) for path in paths]
        if len(set(names)) == len(names):
            break
    return names


def stem(name: str) -> str:
    for endings in ((".gz", ".bz2", ".xz", ".zip"), None):
        ending = Path(name).suffix
        if ending and (ending.lower() in endings if endings else ending[1:2].isalpha()):
            name = name.removesuffix(ending)
    return name


def kind_of(path: Path, name: str) -> str:
    """One of text, workbook, parquet, database and anndata."""
    with refusing_damage(name), open(path, "rb") as file:
        start = file.read(16)
        if start.startswith(b"PK\3\4"):
            with zipfile.ZipFile(file) as archive:
                if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()):
                    size = sum(member.file_size for member in archive.infolist())
                    limits.check_limit(size, limits.WORKBOOK_BYTES, "bytes of sheets", name)
                    limits.check_memory(3 * size, f"Reading {name}", "Save the sheet as CSV")
                    return "workbook"
    return next((kind for mark, kind in _TABLES.items() if start.startswith(mark)), "text")


@contextmanager
def refusing_damage(name: str, *errors: type[Exception]) -> Iterator[None]:
    damage: tuple[type[Exception], ...] = (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        *errors,
    )
    try:
        yield
    except PermissionError:
        raise InputError(f"{name} cannot be read: permission denied.") from None
    except InputError:
        raise
    except damage as error:
        cause = " ".join(str(error).split())[:120].rstrip(".")
        raise InputError(f"{name} is damaged or cut short ({cause}). Copy or export it again.") from None


def text_blocks(
    path: Path, name: str, encoding: str | None, size: int | None = None
) -> Iterator[tuple[bytes, float]]:
    """The file's text as UTF-8, block by block, each with the part of the file that has been read."""
    size = size or BLOCK_BYTES
    with refusing_damage(name), ExitStack() as opened:
        file = opened.enter_context(open(path, "rb"))
        stream = opened.enter_context(_unpacked(file, name))
        block, total, unpacked = stream.read(size), max(path.stat().st_size, 1), 0
        decoder = _decoder(block, name, encoding, whole=len(block) < size)
        while block:
            unpacked += len(block)
            done = file.tell() / total if len(block) == size else 1.0
            limits.check_limit(unpacked / done, limits.UNPACKED_BYTES, "bytes unpacked", name)
            yield decoder(block), done
            block = stream.read(size)


def _unpacked(file: IO[bytes], name: str) -> IO[bytes]:
    start = file.read(16)
    file.seek(0)
    if not start.startswith(b"PK\3\4"):
        return next((unpack(file) for mark, unpack in _PACKED.items() if start.startswith(mark)), file)
    archive = zipfile.ZipFile(file)
    members = [
        each for each in archive.infolist() if not (each.is_dir() or each.filename.startswith("__MACOSX"))
    ]
    if "[Content_Types].xml" in archive.namelist():
        raise InputError(f"{name} is an Office document, not a table. Save the table as CSV or Excel.")
    if len(members) != 1 or members[0].flag_bits & 1:
        raise InputError(f"{name} is a zip archive with several files or a password. Unpack it first.")
    return archive.open(members[0])


def _decoder(start: bytes, name: str, encoding: str | None, *, whole: bool) -> Any:
    for mark, what in _OTHERS.items():
        if start.startswith(mark):
            raise InputError(f"{name} is {what}, not a table. Use CSV, TSV, Excel or Parquet.")
    if start.startswith((*_TABLES, *_PACKED, b"PK\3\4")) or start[257:262] == b"ustar":
        raise InputError(f"{name} is packed, and holds something other than text. Unpack it first.")
    if not encoding:
        # A block may end in the middle of a letter.
        sample = start if whole else start.rstrip(bytes(range(128, 256)))
        fitting = charset_normalizer.from_bytes(
            sample, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
        )
        encoding = min((each.encoding for each in fitting), key=ENCODINGS.index, default=None)
    unreadable = InputError(
        f"{name} is not a table, or its text is in another encoding. "
        f"Save it as UTF-8, or give its {ask('encoding')}."
    )
    if not encoding:
        raise unreadable
    try:
        "a".encode(encoding)  # refuses codecs that are not for text
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        raise InputError(f"“{encoding}” is not a known {ask('encoding')}. Try utf-8 or cp1252.") from None
    as_is = codecs.lookup(encoding).name in ("utf-8", "cp1252")

    def decode(block: bytes) -> bytes:
        if as_is and block.isascii():
            return block
        try:
            return decoder.decode(block).encode().removeprefix(codecs.BOM_UTF8)
        except UnicodeError:
            raise unreadable from None

    return decode
