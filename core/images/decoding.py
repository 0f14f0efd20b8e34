"""Pixels from TIFF, PNG, JPEG, BMP and NumPy files. Of a large field, only the rows that are asked for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

LONGEST_SIDE = 8192
MOST_BYTES = 512_000_000  # decoded, in all channels
MOST_PLANES = 16
KEPT_BYTES = 300_000_000  # of images that had to be decoded whole

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_decoding_whole = threading.BoundedSemaphore(2)


class Unavailable(Exception):
    """A picture cannot be shown. `brief` fits on its tile, and the message says the rest."""

    def __init__(self, brief: str, message: str) -> None:
        super().__init__(message)
        self.brief = brief


def read_rows(path: Path, rows: slice, series: int = 0, frame: int | None = None) -> tuple[np.ndarray, bool]:
    """Rows of an image as (rows, width, planes), and whether the planes are red, green and blue.

    Without a `frame`, the pages of a TIFF are its planes.
    """
    with _refusing_damage(path):
        with open(path, "rb") as file:
            start = file.read(6)
        if start == b"\x93NUMPY":
            return np.array(mapped(path)[rows]), False
        if start.startswith(_TIFF_MARKS):
            return _tiff_rows(path, rows, series, frame)
        pixels = _whole(path, path.stat().st_mtime_ns)
        return pixels[rows], pixels.shape[2] == 3


def mapped(path: Path) -> np.ndarray:
    """A NumPy file as (height, width, planes), read only where it is indexed."""
    with _refusing_damage(path):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.ndim not in (2, 3) or array.dtype.kind not in "uif":
            raise ValueError(f"it holds {array.dtype} of shape {array.shape}")
        array = np.atleast_3d(array)
        if len(array) <= MOST_PLANES < array.shape[2]:
            array = np.moveaxis(array, 0, 2)
        _check_size(path, array.shape[0], array.shape[1], array.nbytes)
        return array[..., :MOST_PLANES]


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except PermissionError:
        raise Unavailable("No permission", f"{path.name} cannot be read: permission denied.") from None
    except Exception as error:  # each codec raises its own kind
        cause = " ".join(str(error).replace(str(path), path.name).split())[:100]
        raise Unavailable("Damaged image", f"{path.name} is damaged, or is no image ({cause}).") from None


def _check_size(path: Path, height: int, width: int, size: int) -> None:
    if max(height, width) > LONGEST_SIDE or size > MOST_BYTES:
        limit = f"{LONGEST_SIDE:,} pixels a side or {MOST_BYTES // 10**6} MB"
        raise Unavailable("Image too large", f"{path.name} is larger than Screenroom's limit of {limit}.")


def _tiff_rows(path: Path, rows: slice, series: int, frame: int | None) -> tuple[np.ndarray, bool]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        pages: Any = tiff.series[series].pages if series else tiff.pages
        chosen = [pages[frame]] if frame is not None else pages[:MOST_PLANES]
        chosen = [page.aspage() for page in chosen]
        chosen = [page for page in chosen if page.shape == chosen[0].shape]  # no thumbnails
        first = chosen[0]
        _check_size(path, first.imagelength, first.imagewidth, first.nbytes * len(chosen))
        _check_size(path, first.tilelength, first.tilewidth, 0)
        in_colour = first.photometric == tifffile.PHOTOMETRIC.RGB and first.samplesperpixel >= 3
        if in_colour:
            return _page_rows(path, first, rows)[..., :3], True
        return np.dstack([_page_rows(path, page, rows) for page in chosen]), False


def _page_rows(path: Path, page: Any, rows: slice) -> np.ndarray:
    """Decodes only the strips or tiles that the rows cross."""
    planes, _, height, width, samples = page.shaped
    top, bottom, _ = rows.indices(height)
    if page.is_final:  # uncompressed
        kind = page.dtype.newbyteorder(page.parent.byteorder)
        stored = np.memmap(path, kind, "r", page.dataoffsets[0], page.shaped)
        return np.dstack(list(stored[:, 0, top:bottom])).astype(page.dtype)
    step = page.tilelength if page.is_tiled else page.rowsperstrip
    if planes > 1 or step >= height:
        return _whole(path, path.stat().st_mtime_ns, page=page)[rows]
    across = -(-width // page.tilewidth) if page.is_tiled else 1
    wanted = range(top // step * across, -(-bottom // step) * across)
    band = np.zeros((len(wanted) // across * step, width, samples), page.dtype)
    places = [page.dataoffsets[each] for each in wanted], [page.databytecounts[each] for each in wanted]
    for data, index in page.parent.filehandle.read_segments(*places, indices=wanted):
        segment, (_, _, y, x, _), _ = page.decode(data, index, jpegtables=page.jpegtables)
        if segment is not None:
            part, y = segment[0, :, : width - x], y - top // step * step
            band[y : y + len(part), x : x + part.shape[1]] = part
    return band[top % step :][: bottom - top]


@cached(
    LRUCache(KEPT_BYTES, getsizeof=lambda pixels: pixels.nbytes),
    key=lambda path, version, page=None: (path, version, page and page.offset),
    condition=threading.Condition(),
)
def _whole(path: Path, _version: int, page: Any = None) -> np.ndarray:
    with _decoding_whole:
        if page is not None:
            return np.dstack(list(page.asarray(squeeze=False)[:, 0]))
        return _decoded(path)


def _decoded(path: Path) -> np.ndarray:
    import imagecodecs
    from PIL import BmpImagePlugin, JpegImagePlugin, PngImagePlugin

    # The plugins read only a header, and leave the limit on size to us.
    readers = {b"\x89P": PngImagePlugin.PngImageFile, b"BM": BmpImagePlugin.BmpImageFile}
    with open(path, "rb") as file:
        reader: Any = readers.get(file.read(2), JpegImagePlugin.JpegImageFile)
    with reader(path) as image:
        _check_size(path, image.height, image.width, path.stat().st_size)
        if image.format == "PNG":  # Pillow would keep only 8 of a colour's 16 bits
            pixels = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
        else:
            pixels = np.atleast_3d(np.asarray(image if image.mode == "L" else image.convert("RGB")))
    return pixels[..., : 3 if pixels.shape[2] > 2 else 1]  # without transparency
