"""CSV, TSV and their relatives, parsed by Arrow a block at a time."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account, counted, shortened, some
from screenroom.core.readers.choices import FileChoices, ask
from screenroom.core.readers.tables.headers import Row, find_header, find_separator, is_footer, split_rows
from screenroom.core.readers.tables.sources import text_blocks
from screenroom.core.readers.tables.table import HEAD_ROWS, Table
from screenroom.core.readers.tables.values import NUMBER_GAPS

HEAD_BYTES = 2_000_000
FOOTER_LINES = 30


class DelimitedTable(Table):
    def __init__(
        self,
        path: Path,
        name: str,
        choices: FileChoices,
        account: Account,
        is_data: Callable[[Row], bool] | None = None,
    ) -> None:
        super().__init__(path, name, choices, account)
        start, done = next(self._whole_lines(HEAD_BYTES), (b"", 1.0))
        text = start.decode()
        if len(re.findall(r"[\x00-\x08\x0e-\x1a]", text[:4096])) > max(len(text[:4096]) // 20, 2):
            raise InputError(
                f"{name} is not a table: it holds binary data. Use CSV, TSV, Excel or Parquet, "
                f"or if it is text, give its {ask('encoding')}."
            )
        if text.lstrip().startswith(("{", "[{")):
            raise InputError(f"{name} is JSON, not a table. Use CSV, TSV, Excel or Parquet.")
        try:
            self.separator = self.separator or find_separator(text)
            self.header = find_header(text, self.separator, name, choices.header_row, is_data)
        except csv.Error as error:
            raise InputError(f"{name} cannot be read as a table: {error}.") from None
        self.names, self.has_header = self.header.names, self.header.present
        # Arrow knows neither quotes that follow a space nor runs of spaces.
        self.irregular = self.separator == " " or f'{self.separator} "' in text
        body = self._below_header(start)
        body = self._above_footer(body, report=False) if done == 1 else body
        head = self._parse(body, self.names, (), self.header.lines, done == 1)
        self.rows = round(len(head) / done)
        self.columns = [
            column
            for column in self.names
            if done < 1 or not re.fullmatch(r"column \d+", column) or any(head[column].unique().to_pylist())
        ]
        self.head = head.select(self.columns)[:HEAD_ROWS]

    def rename(self, names: dict[str, str]) -> None:
        self.names = [names.get(each, each) for each in self.names]
        self.columns = [names.get(each, each) for each in self.columns]
        self.head = self.head.rename_columns(self.columns)

    def blocks(self, size: int | None) -> Iterator[tuple[bytes, float]]:
        return text_blocks(self.path, self.name, self.choices.encoding, size)

    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[tuple[pa.Table, float]]:
        if skipped := self.header.skipped:
            self.account.note(
                f"{self.name}: skipped {counted(len(skipped), 'line')} of titles, comments or units "
                f"({some(skipped, 1)})."
            )
        blocks, line = self._whole_lines(), self.header.lines
        with ThreadPoolExecutor(1) as ahead:  # unpacks the next block while this one is parsed
            current = next(blocks, None)
            if current:
                current = self._below_header(current[0]), current[1]
            while current:
                block, done = current
                following = ahead.submit(next, blocks, None)
                if done == 1:
                    block = self._above_footer(block, report=True)
                batch = self._parse(block, columns, numeric, line, done == 1)
                line += len(batch)
                yield batch, done
                current = following.result()

    def _whole_lines(self, size: int | None = None) -> Iterator[tuple[bytes, float]]:
        """Blocks that end where a row ends. Only the last has 1 as the part done."""
        rest, waited = b"", 0
        for block, done in self.blocks(size):
            rest += block
            if done == 1:
                continue
            end = max(rest.rfind(b"\n"), rest.rfind(b"\r", 0, -1)) + 1
            limits.check_limit(len(rest) - end, limits.LINE_BYTES, "letters on one line", self.name)
            end = _outside_quotes(rest, end, waited)
            waited = 0 if end else waited + 1
            if end:
                yield rest[:end], done
                rest = rest[end:]
        yield rest, 1.0

    def _below_header(self, block: bytes) -> bytes:
        ends = [found.end() for found in islice(re.finditer(rb"\r\n?|\n|\Z", block), self.header.lines)]
        return block[ends[-1] :] if ends else block

    def _above_footer(self, block: bytes, *, report: bool) -> bytes:
        end = len(block)
        footer: list[str] = []
        while end and len(footer) < FOOTER_LINES:
            last = end - 1
            while last and block[last] in b"\r\n":
                last -= 1
            start = block.rfind(b"\n", 0, last) + 1
            start = max(start, block.rfind(b"\r", start, last) + 1)
            line = block[start:end].decode()
            row = (split_rows(line, self.separator, 1)[0] or [[]])[0]
            if line.count('"') % 2 or not is_footer(row, len(self.names)):
                break
            end = start
            footer += [" ".join(filter(None, row))] if any(row) else []
        if footer and report:
            self.account.set_aside("Totals and notes below the table", len(footer))
            self.account.note(
                f"{self.name}: skipped totals or notes below the table ({some(footer[::-1], 1)})."
            )
        return block[:end]

    def _parse(
        self, block: bytes, columns: Sequence[str], numeric: Collection[str], line: int, last: bool
    ) -> pa.Table:
        """The fast way if the block allows it; then with numbers as text; then row by row."""
        quoted = b'"' in block
        closed = not quoted or block.count(b'"') % 2 == 0
        attempts = [numeric, ()] if numeric else [()]
        for typed in attempts if closed and not self.irregular else []:
            types = {name: pa.float64() if name in typed else pa.large_string() for name in columns}
            try:
                return pa.csv.read_csv(
                    pa.py_buffer(block),
                    pa.csv.ReadOptions(column_names=self.names, block_size=4_000_000),
                    pa.csv.ParseOptions(delimiter=self.separator, newlines_in_values=quoted),
                    pa.csv.ConvertOptions(
                        column_types=types,
                        include_columns=list(columns),
                        null_values=NUMBER_GAPS,
                        decimal_point=(self.decimal if typed else None) or ".",
                        check_utf8=False,
                    ),
                )
            except pa.ArrowInvalid:
                continue
        return self._parse_uneven(block.decode(), columns, line, last)

    def _parse_uneven(self, text: str, columns: Sequence[str], line: int, last: bool) -> pa.Table:
        width, rows = len(self.names), []
        reader = csv.reader(
            io.StringIO(text + "\n\0", newline=""), delimiter=self.separator, skipinitialspace=True
        )
        try:
            numbered = [(row, line + reader.line_num) for row in reader if any(map(str.strip, row))]
        except csv.Error:
            numbered = [([text], line)]
        if numbered.pop()[0] != ["\0"]:  # the mark after the text was swallowed by a quote
            opened = numbered[-1][1] + 1 if numbered else line + 1
            raise InputError(
                f"{self.name}: a quote opened near line {opened:,} is never closed. Is the file cut short?"
            )
        short = 0
        for row, number in numbered:
            if len(row) > width and any(map(str.strip, row[width:])):
                raise InputError(
                    f"{self.name}: line {number:,} has {len(row)} fields, and the header has {width} "
                    f"(“{shortened(self.separator.join(row))}”). Put quotes around values that hold a "
                    f"separator, or give the {ask('header_row')}."
                )
            short += len(row) < width
            rows.append(row + [""] * (width - len(row)))
        if last and short == 1 and self.has_header and len(numbered[-1][0]) < width:
            row, number = numbered[-1]
            if not text.endswith(("\n", "\r")):
                raise InputError(
                    f"{self.name} is cut short: its last line, {number:,}, has {len(row)} of {width} fields. "
                    "Copy or export it again."
                )
        if short and self.has_header:
            self.account.warn(
                f"{self.name}: some lines end early; the fields that they lack were read as gaps."
            )
        places = {name: place for place, name in enumerate(self.names)}
        return pa.table(
            {name: pa.array([row[places[name]] for row in rows], pa.large_string()) for name in columns}
        )


def _outside_quotes(text: bytes, end: int, waited: int) -> int:
    """The last line end at or before `end` that is not inside quotes; 0 to wait for more text."""
    if text.find(b'"', 0, end) < 0 or text.count(b'"', 0, end) % 2 == 0:
        return end
    # Far from any quote, the odd one was a stray, as in 5" end.
    if end - text.rfind(b'"', 0, end) > 100_000 or waited:
        return end
    cut = end
    for _ in range(1000):
        start = max(text.rfind(mark, 0, max(cut - 2, 0)) for mark in (b"\n", b"\r")) + 1
        if text.count(b'"', start, cut) % 2:
            return start
        cut = start
    return end
