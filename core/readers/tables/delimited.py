"""CSV, TSV and their relatives: CleverCSV finds the separator, and Arrow parses the rows as they stream."""

import csv
import io
import re
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.readers.account import shortened
from screenroom.core.readers.choices import ask
from screenroom.core.readers.tables.headers import FIRST_ROWS, FOOTER_ROWS, LaidOutTable, Row, is_footer
from screenroom.core.readers.tables.sources import text_blocks
from screenroom.core.readers.tables.table import HEAD_ROWS, without_empty_rows

HEAD_BYTES = 2_000_000
SEPARATORS = "\t;,| "
_END = "\x04"  # starts a line after the last, which arrives unless an open quote swallows it

csv.field_size_limit(limits.LINE_BYTES)


class DelimitedTable(LaidOutTable):
    path: Path

    def open(self) -> None:
        blocks, done = [b""], 1.0
        for block, done in self.blocks(HEAD_BYTES):
            blocks.append(block)
            if done < 1:
                break
        text = b"".join(blocks).decode()
        self.separator = self.separator or find_separator(text)
        self.spaced_quotes = f'{self.separator} "' in text
        reader = self._reader(io.StringIO(text))
        first = [(list(map(str.strip, row)), reader.line_num) for row in islice(reader, FIRST_ROWS)]
        lines = text.count("\n") + (not text.endswith("\n"))
        whole = done == 1 and reader.line_num >= lines
        self.lay_out([row for row, _ in first], [line for _, line in first], whole=whole)
        self.rows = len(self.head) if whole and len(self.head) < HEAD_ROWS else round(lines / done)

    def blocks(self, size: int | None) -> Iterator[tuple[bytes, float]]:
        return text_blocks(self.path, self.name, self.choices.encoding, size)

    def counted_rows(self) -> int:
        lines = 0
        for block in self._checked_blocks():
            lines += block.count(b"\n")
            if lines > limits.ROWS:
                break
        return lines - self.header.lines

    def stored(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        # The first columns tell whether a row is a total or a footnote.
        wanted = {*columns, *self.names[:4]}
        held: list[pa.Table] = []
        short: list[Row] = []
        for batch in self._parsed([name for name in self.names if name in wanted], short):
            batch = without_empty_rows(batch)
            if len(batch) >= FOOTER_ROWS:
                yield from (each.select(columns) for each in held)
                held = []
            held.append(batch)
        last = pa.concat_tables(held)
        rows = zip(*(column.to_pylist() for column in last[-FOOTER_ROWS:].columns), strict=True)
        footer = self.footer([[field.strip() for field in row] for row in rows])
        self.report_skipped(footer)
        if self.has_header and len(short) > len(footer):
            self.account.warn(
                f"{self.name}: some lines end early; the fields that they lack were read as gaps."
            )
        yield last[: len(last) - len(footer)].select(columns)

    def _reader(self, lines: Any) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)

    def _checked_blocks(self) -> Generator[bytes, None, None]:
        blank, block = 0, b""
        for block, _ in filter(lambda each: each[0], self.blocks(None)):
            if not block[-1000:].strip(b"\n\t;, "):
                blank += block.count(b"\n")
                limits.check_limit(blank, limits.BLANK_LINES, "blank lines", self.name)
            yield block
        self.ends_in_a_line = not block.endswith(b"\n")
        yield ("\n" * self.ends_in_a_line + _END + f'{self.separator}""' * len(self.names)).encode()

    def _parsed(self, columns: list[str], short: list[Row]) -> Iterator[pa.Table]:
        """Batches of text. Arrow hands back rows of another width, which are put in their places."""
        uneven: deque[Any] = deque()
        seen = self.header.lines

        def keep(row: Any) -> str:
            uneven.append(row)
            return "skip"

        def with_uneven(batch: pa.Table) -> pa.Table:
            nonlocal seen
            rows: list[Any] = []
            while uneven and uneven[0].number <= seen + len(batch) + len(rows) + 1:
                if uneven[0].text.startswith(_END):
                    break
                rows.append(uneven.popleft())
            places = [row.number - seen - 1 - before for before, row in enumerate(rows)]
            seen += len(batch) + len(rows)
            if not rows:
                return batch
            fields = self.text_table([self._fields(row, uneven, short) for row in rows]).select(columns)
            order = np.insert(np.arange(len(batch)), places, len(batch) + np.arange(len(rows)))
            return pa.concat_tables([batch, fields]).take(order)

        try:
            with io.BufferedReader(_Stream(self._checked_blocks())) as stream, ThreadPoolExecutor(1) as ahead:
                reader = pa.csv.open_csv(
                    stream,
                    pa.csv.ReadOptions(
                        column_names=self.names,
                        skip_rows=self.header.lines,
                        block_size=min(max(20_000 * len(self.names), HEAD_BYTES), limits.LINE_BYTES),
                        use_threads=False,  # with threads, uneven rows come without their numbers
                    ),
                    pa.csv.ParseOptions(
                        delimiter=self.separator, newlines_in_values=True, invalid_row_handler=keep
                    ),
                    pa.csv.ConvertOptions(
                        column_types=dict.fromkeys(columns, pa.large_string()),
                        include_columns=columns,
                        check_utf8=False,
                    ),
                )
                following = ahead.submit(next, reader, None)
                while (batch := following.result()) is not None:
                    following = ahead.submit(next, reader, None)
                    yield with_uneven(self._unquoted(pa.table(batch)))
            yield with_uneven(reader.schema.empty_table())
        except pa.ArrowInvalid:  # a row ran on for more than a block
            raise self._open_quote(seen + 1) from None
        if not uneven:
            raise self._open_quote(seen)

    def _unquoted(self, batch: pa.Table) -> pa.Table:
        """Arrow takes a quote that follows a space as part of the value."""
        if not self.spaced_quotes:
            return batch
        bare = (pc.replace_substring_regex(column, '^ +"(.*)" *$', r"\1") for column in batch.columns)
        return pa.table([pc.replace_substring(each, '""', '"') for each in bare], batch.column_names)

    def _fields(self, row: Any, later: deque[Any], short: list[Row]) -> Row:
        if _END in row.text:
            raise self._open_quote(row.number)
        fields, width = [field.strip() for field in next(self._reader([row.text]), [])], len(self.names)
        if any(fields[width:]) and not is_footer(fields, width):
            raise InputError(
                f"{self.name}: line {row.number:,} has {len(fields)} fields, and the header has {width} "
                f"(“{shortened(row.text)}”). Put quotes around values that hold a separator, or give the "
                f"{ask('header_row')}."
            )
        if any(fields) and len(fields) < width:
            last = later and later[0].number == row.number + 1 and later[0].text.startswith(_END)
            if last and self.ends_in_a_line and self.has_header and not (short or is_footer(fields, width)):
                raise InputError(
                    f"{self.name} is cut short: its last line, {row.number:,}, has {len(fields)} of {width} "
                    "fields. Copy or export it again."
                )
            short += [fields] if len(short) <= FOOTER_ROWS else []
        return fields

    def _open_quote(self, line: int) -> InputError:
        return InputError(
            f"{self.name}: a quote opened near line {line:,} is never closed. Is the file cut short?"
        )


def find_separator(text: str) -> str:
    """The separator that a `sep=` line declares, or else that of the first lines. A list gets the tab."""
    import clevercsv

    if declared := re.match(rf'"?sep=([{SEPARATORS}:])', text):
        return declared[1]
    lines = [line for line in text.replace("\0", "").split("\n", 200)[:200] if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    most = min(max(20_000 // max(map(len, lines), default=1), 2), 25)  # CleverCSV is slow on long lines
    lines = lines[: most // 5] + lines[most // 5 :][-most:]
    worded = lines and set(lines[0]) & set(SEPARATORS.strip(" "))  # then spaces only part words
    dialect = clevercsv.Detector().detect(
        "\n".join(lines), delimiters=SEPARATORS.strip(" " if worded else "")
    )
    separator = (dialect and dialect.delimiter) or "\t"
    # In a list, only a title or a stray line has spaces or commas.
    parted = [separator in line.strip(" ") for line in lines]
    return separator if 3 * sum(parted) > len(lines) or (worded and all(parted[:2])) else "\t"


class _Stream(io.RawIOBase):
    """Blocks of bytes as a file."""

    def __init__(self, blocks: Generator[bytes, None, None]) -> None:
        self.blocks, self.block = blocks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (size := self.block.readinto(buffer)):
            self.block = io.BytesIO(next(self.blocks, b""))
        return size or self.block.readinto(buffer)

    def close(self) -> None:
        self.blocks.close()
        super().close()
