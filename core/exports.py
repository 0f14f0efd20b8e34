"""Tables as CSV and Excel files, in which users' text stays text."""

import io
import zipfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

LIST_SEPARATOR = ";"
CHUNK_VALUES = 500_000
SHEET_ROWS = 1_048_575  # Excel's limit, less the header
CELL_LETTERS = 32_000  # just under Excel's limit

_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_HARMLESS = r"^[+-](\d+\.?\d*([eE][+-]?\d+)?)?$"


def csv_chunks(table: pd.DataFrame) -> Iterator[bytes]:
    """The table without its index, as UTF-8. Text that a spreadsheet would run gets a leading apostrophe."""
    names = _inert(pa.array([str(name) for name in table.columns], pa.string()))
    columns = _arrow_columns(table)
    # Excel reads UTF-8 only after a byte-order mark, which other programs are better without.
    if not all(_is_ascii(column) for column in [names, *columns]):
        yield b"\xef\xbb\xbf"
    yield ",".join(_quoted(name) for name in names.to_pylist()).encode() + b"\n"
    options = pa.csv.WriteOptions(include_header=False, batch_size=8192)
    for chunk in _chunks(columns, 0, len(table)):
        written = io.BytesIO()
        pa.csv.write_csv(pa.table([_inert(each) for each in chunk], names.to_pylist()), written, options)
        yield written.getvalue()


def write_csv(table: pd.DataFrame, path: str | Path) -> None:
    with open(path, "wb") as file:
        file.writelines(csv_chunks(table))


def write_excel(table: pd.DataFrame, target: str | Path | IO[bytes]) -> None:
    """An .xlsx workbook. Rows past a sheet's limit go on to more sheets, and long text to more columns.

    The sheets are assembled a column at a time in Arrow: writers that go cell by cell take minutes.
    """
    names, columns = [], []
    for name, column in zip(table.columns, _arrow_columns(table), strict=True):
        for number, piece in enumerate(_cut_to_fit(column)):
            names.append(f"{name} (continued {number})" if number else str(name))
            columns.append(piece)
    starts = range(0, max(len(table), 1), SHEET_ROWS)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, text in _workbook_parts(len(starts)).items():
            book.writestr(name, text)
        for number, start in enumerate(starts, 1):
            large = len(table) * len(columns) > 20_000_000
            with book.open(f"xl/worksheets/sheet{number}.xml", "w", force_zip64=large) as sheet:
                sheet.write(_SHEET_START.encode())
                sheet.write(_xml_rows([pa.array([name], pa.large_string()) for name in names]))
                for chunk in _chunks(columns, start, min(start + SHEET_ROWS, len(table))):
                    sheet.write(_xml_rows(chunk))
                sheet.write(b"</sheetData></worksheet>")


def _arrow_columns(table: pd.DataFrame) -> list[pa.Array]:
    return [_arrow_column(table.iloc[:, index]) for index in range(table.shape[1])]


def _arrow_column(values: pd.Series) -> pa.Array:
    """Numbers, booleans or text (which may be dictionary-encoded); anything else as the text it prints."""
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        column = None
    if column is None or pa.types.is_nested(column.type):
        column = pa.array(
            values.astype(object).map(_as_text, na_action="ignore"), pa.large_string(), from_pandas=True
        )
    if pa.types.is_dictionary(column.type) and not _is_text(column.type.value_type):
        column = column.cast(column.type.value_type)
    plain = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_dictionary)
    return column if any(test(column.type) for test in plain) else column.cast(pa.large_string())


def _as_text(value: Any) -> str:
    if isinstance(value, set | frozenset):
        value = sorted(value)
    return (
        LIST_SEPARATOR.join(map(str, value)) if isinstance(value, list | tuple | np.ndarray) else str(value)
    )


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _is_ascii(column: pa.Array) -> bool:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary
    return not _is_text(column.type) or pc.all(pc.string_is_ascii(column), min_count=0).as_py()


def _chunks(columns: list[pa.Array], start: int, stop: int) -> Iterator[list[pa.Array]]:
    step = max(CHUNK_VALUES // max(len(columns), 1), 1)
    for first in range(start, stop if columns else start, step):
        chunk = [column[first : min(first + step, stop)] for column in columns]
        chunk = [each.combine_chunks() if isinstance(each, pa.ChunkedArray) else each for each in chunk]
        yield [each.cast(pa.large_string()) if pa.types.is_dictionary(each.type) else each for each in chunk]


def _inert(column: pa.Array) -> pa.Array:
    if not _is_text(column.type):
        return column
    first = pc.binary_slice(column.cast(pa.large_binary()), 0, 1)
    if not pc.any(pc.is_in(first, pa.array([bytes([each]) for each in b"=+-@\t\r\n "]))).as_py():
        return column
    risky = pc.and_not(
        pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _HARMLESS)
    )
    return pc.if_else(risky, pc.binary_replace_slice(column, 0, 0, "'"), column)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if set(name) & set(',;"\t\r\n') else name


def _cut_to_fit(column: pa.Array) -> Iterator[pa.Array]:
    longest = (pc.max(pc.utf8_length(column)).as_py() or 0) if _is_text(column.type) else 0
    if longest <= CELL_LETTERS:
        yield column
        return
    for start in range(0, longest, CELL_LETTERS):
        yield pc.utf8_slice_codeunits(column, start, start + CELL_LETTERS)


def _joined(*pieces: Any) -> pa.Array:
    return pc.binary_join_element_wise(
        *(pa.scalar(each, pa.large_string()) if isinstance(each, str) else each for each in (*pieces, ""))
    )


def _xml_rows(columns: list[pa.Array]) -> bytes:
    if not columns:
        return b""
    rows = _joined("<row>", *(pc.fill_null(_xml_cells(column), "<c/>") for column in columns), "</row>")
    return bytes(rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()])


def _xml_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        return _joined('<c t="b"><v>', column.cast(pa.int8()).cast(pa.large_string()), "</v></c>")
    text = column.cast(pa.large_string())
    if _is_text(column.type):
        return _text_cells(_escaped(text))
    numbers = _joined("<c><v>", text, "</v></c>")
    infinite = pc.is_inf(column)
    return pc.if_else(infinite, _text_cells(text), numbers) if pc.any(infinite).as_py() else numbers


def _text_cells(text: pa.Array) -> pa.Array:
    return _joined('<c t="inlineStr"><is><t xml:space="preserve">', text, "</t></is></c>")


def _escaped(text: pa.Array) -> pa.Array:
    if not pc.any(pc.match_substring_regex(text, r"[&<>\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x")).as_py():
        return text
    # Excel spells the characters that XML forbids as _x0007_, and text of that shape with _x005F_ for "_".
    text = pc.replace_substring_regex(text, r"_(x[0-9A-Fa-f]{4}_)", r"_x005F_\1")
    forbidden = {chr(code): f"_x{code:04X}_" for code in (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)}
    for letter, spelling in {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;", **forbidden}.items():
        text = pc.replace_substring(text, letter, spelling)
    return text


_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_SHEET_START = (
    f'{_XML}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
    '<sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/><sheetData>'
)


def _workbook_parts(sheets: int) -> dict[str, str]:
    numbers = range(1, sheets + 1)
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml"

    def relationships(relation: str, targets: list[str]) -> str:
        links = "".join(
            f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{relation}" Target="{target}"/>'
            for number, target in zip(count(1), targets)
        )
        return f'{_XML}<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'

    overrides = "".join(
        f'<Override PartName="/xl/worksheets/sheet{n}.xml" ContentType="{kind}.worksheet+xml"/>'
        for n in numbers
    )
    listed = "".join(f'<sheet name="Sheet{n}" sheetId="{n}" r:id="rId{n}"/>' for n in numbers)
    return {
        "[Content_Types].xml": f'{_XML}<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{kind}.sheet.main+xml"/>{overrides}</Types>',
        "_rels/.rels": relationships("officeDocument", ["xl/workbook.xml"]),
        "xl/workbook.xml": f'{_XML}<workbook {_MAIN} xmlns:r="{_RELATIONS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{listed}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relationships(
            "worksheet", [f"worksheets/sheet{n}.xml" for n in numbers]
        ),
    }
