"""One repertoire file: a vendor's table, a FASTA file or a plain list."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account
from screenroom.core.readers.choices import NONE, FileChoices
from screenroom.core.readers.repertoires.choices import CHAINS, RepertoireChoices
from screenroom.core.readers.repertoires.sequences import guess_alphabet, sampled, share_matching, tidy
from screenroom.core.readers.tables.delimited import DelimitedTable
from screenroom.core.readers.tables.formats import open_table
from screenroom.core.readers.tables.headers import Row
from screenroom.core.readers.tables.names import find, find_all, key, named, pick
from screenroom.core.readers.tables.sources import kind_of, text_blocks
from screenroom.core.readers.tables.table import Table
from screenroom.core.readers.tables.values import Text, as_series, as_written, looks_like_number

# Best first. What a column holds is judged from its letters: `cdr3` is amino acids to 10x and bases to AIRR.
SEQUENCE = (
    "junction_aa aaSeqCDR3 amino_acid cdr3_amino_acid cdr3aa CDR3_Translation_Dominant CDR3_Translation "
    "cdr3_amino_acid_sequence cdr3_b_aa cdr3b cdr3_beta cdr3_a_aa cdr3a cdr3_alpha AA_JUNCTION "
    "junction nSeqCDR3 cdr3nt cdr3 CDR3_Nucleotide_Dominant CDR3_Nucleotide cdr3_rearrangement "
    "cdr3_nucleotide_sequence cdr3_b_nucseq cdr3_a_nucseq cdr3_sequence cdr3_seq rearrangement nucleotide"
)
PLAIN_SEQUENCE = "sequence sequences seq seqs aa aa_seq peptide clonotype tcr"
COUNT = (
    "duplicate_count umi_count umis uniqueMoleculeCount uniqueUMICount Molecule_Count templates "
    "count(templates/reads) count(templates) count(reads) cloneCount consensus_count count counts readCount "
    "seq_reads reads clones copy copies abundance"
)
CHAIN = "locus chain Chain_Type topChains"
GENE = (
    "j_call j_gene bestJGene bestJHit allJHitsWithScore jGeneName j_resolved jMaxResolved J_gene_Dominant j "
    "j_name v_call v_gene bestVGene bestVHit allVHitsWithScore vGeneName v_resolved vMaxResolved "
    "V_gene_Dominant v v_name c_call c_gene c"
)
SAMPLE = "sample_name sample_id repertoire_id sample"
PRODUCTIVE = "productive frame_type sequenceStatus"

_CHAIN_WORDS = dict(zip(("ALPHA", "BETA", "GAMMA", "DELTA", "HEAVY", "KAPPA", "LAMBDA"), CHAINS, strict=True))
_HEADERS = {key(name) for name in f"{SEQUENCE} {PLAIN_SEQUENCE} {COUNT} {CHAIN} {SAMPLE}".split()}
_LETTERS = r"^[A-Z*_~]{5,}$"


@dataclass(frozen=True)
class ReceptorFile:
    table: Table
    columns: dict[str, str]  # alphabet: the column that has sequences in it

    def read(self, alphabet: str, choices: RepertoireChoices, *, whole: bool) -> "Receptors":
        """`whole` keeps every column, for export."""
        table, column, account = self.table, self.columns[alphabet], self.table.account
        limits.check_limit(table.rows, limits.SEQUENCES, "sequences", table.name)
        count = self._count_column(choices.count_column)
        sample = pick(table.columns, choices.sample_column, SAMPLE) if whole else None
        labels = [*find_all(table.columns, CHAIN), *find_all(table.columns, GENE)]
        productive = find(table.columns, PRODUCTIVE) if choices.productive_only else None
        window = self._window(column)
        needed = [column, count, sample, productive, *labels, *window]
        rows = table.read(None if whole else list(filter(None, needed)))
        sequences = tidy(
            _cdr3_within(rows[column], *(rows[each] for each in window)) if window else rows[column]
        )
        chains, labelled_by = _chains(rows, labels)
        account.role("Sequence", column, choice="sequence_column")
        account.role("Count", count, choice="count_column")
        account.role("Sample", sample, choice="sample_column")
        account.role("Chain", labelled_by)
        counts = np.nan_to_num(table.counts(rows[count], count), nan=1) if count else np.ones(len(rows))
        unproductive = np.zeros(len(rows), bool)
        if productive:
            marks = pa.array(["F", "FALSE", "NONE", "NO", "0", "OUT", "STOP"])
            unproductive = np.asarray(pc.is_in(pc.ascii_upper(rows[productive]), marks))
        numeric = set(table.numeric) - {sample} if whole else set()
        kept = {
            name: (as_written if name in numeric else as_series)(rows[name]) for name in rows.column_names
        }
        own = pd.DataFrame(kept, copy=False)
        return Receptors(table.name, column, own, sequences, counts, chains, unproductive, sample)

    def _count_column(self, chosen: str | None) -> str | None:
        table = self.table
        if chosen == NONE or (chosen and named(table.columns, chosen)):
            return pick(table.columns, chosen, "")
        # Vendors leave some of their count columns empty, or fill them with -1.
        for column in find_all(table.columns, COUNT):
            if any(
                value not in ("0", "-1") and looks_like_number(value)
                for value in table.first(column).to_pylist()
            ):
                return column
        return None

    def _window(self, column: str) -> list[str]:
        """immunoSEQ's nucleotides are whole reads, with the CDR3's start and length in other columns."""
        window = [find(self.table.columns, "v_index"), find(self.table.columns, "cdr3_length")]
        return (
            list(filter(None, window))
            if all(window) and key(column) in ("rearrangement", "nucleotide")
            else []
        )


@dataclass(frozen=True)
class Receptors:
    name: str
    column: str
    rows: pd.DataFrame
    sequences: pa.ChunkedArray
    counts: np.ndarray
    chains: np.ndarray  # index into CHAINS; -1 where the file does not say
    unproductive: np.ndarray
    sample_column: str | None


def open_receptors(path: Path, name: str, choices: RepertoireChoices, account: Account) -> ReceptorFile:
    table = open_sequence_table(path, name, choices, account)
    chosen = named(table.columns, choices.sequence_column) if choices.sequence_column else None
    columns: dict[str, str] = {}
    for column in [chosen] if chosen else sequence_columns(table):
        columns.setdefault(guess_alphabet(tidy(table.first(column))), column)
    if not len(table.head):
        raise InputError(f"{name} has column names but no rows.")
    if not columns:
        raise table.missing("CDR3 sequences", "sequence_column", " (such as junction_aa, cdr3 or aaSeqCDR3)")
    return ReceptorFile(table, columns)


def open_sequence_table(path: Path, name: str, choices: FileChoices, account: Account) -> Table:
    if kind_of(path, name) == "text":
        start = next(text_blocks(path, name, choices.encoding, 100_000), (b"", 1))[0]
        if re.match(rb"(\s*;.*)*\s*>", start):
            return _FastaTable(path, name, choices, account)
        if re.match(rb"@.*\r?\n[A-Z]+\r?\n\+", start):
            raise InputError(f"{name} is FASTQ: raw reads. Call CDR3s first, with MiXCR or TRUST4.")
    table = open_table(path, name, choices, account, _is_listed_sequence)
    if isinstance(table, DelimitedTable) and not table.has_header:
        counts = [each for each in table.numeric if any(table.first(each).to_pylist())]
        sequence = next(iter(sequence_columns(table)), "")
        table.rename({sequence: "sequence", **({counts[0]: "count"} if len(counts) == 1 else {})})
    return table


def sequence_columns(table: Table) -> list[str]:
    """The columns that hold CDR3s, best first: by name, or else by what they hold."""

    def filled(columns: list[str]) -> list[str]:
        return [each for each in columns if len(sampled(tidy(table.first(each))))]

    def lettered(columns: list[str], pattern: str) -> list[str]:
        return [each for each in columns if share_matching(tidy(table.first(each)), pattern) > 0.5]

    usual = find_all(table.columns, SEQUENCE)
    return (
        # A sorted file may begin with a thousand rows that have no translation.
        (filled(usual) if table.rows <= len(table.head) or len(filled(usual)) > 1 else usual)
        or lettered(find_all(table.columns, PLAIN_SEQUENCE), _LETTERS)
        or lettered(table.columns, r"^C[A-Z*_~]{4,40}[FW]$|^[ACGTN]{15,}$")
        or lettered(
            table.columns if len(table.columns) == 1 or not table.has_header else [], r"^[^BJOUZ\W\d]{5,}$"
        )
    )


def _is_listed_sequence(row: Row) -> bool:
    """Whether a row is a sequence, perhaps with a count, and not a header."""
    if any(key(field) in _HEADERS for field in row):
        return False
    lettered = [field for field in row if re.match(r"^[AC-IK-NP-TV-Y*_~]{5,}$", field.upper())]
    sure = any(re.search(r"C[AC-IK-NP-TV-Y*]{6,}[FW]", field) and " " not in field for field in row)
    alone = len(lettered) == 1 and all(
        not each or each in lettered or looks_like_number(each) for each in row
    )
    damaged = len(row) == 1 and (row[0].isdecimal() or bool(re.fullmatch(r"C(?!DR)[A-Z*_~ ]+", row[0])))
    return sure or damaged or (alone and not lettered[0].istitle())


class _FastaTable(DelimitedTable):
    """Records respelled as rows. Counts come from headers such as `DUPCOUNT=12` and `;size=12`."""

    separator = "\t"

    def blocks(self, size: int | None) -> Iterator[tuple[bytes, float]]:
        rest, header = b"\n", b"name\tcount\tsequence\n"
        for block, done in super().blocks(size):
            whole, mark, rest = (rest + block.replace(b"\r", b"\n")).rpartition(b"\n>")
            rest = mark + rest
            limits.check_limit(len(rest), limits.LINE_BYTES, "letters in one record", self.name)
            yield header + _fasta_rows(whole), done
            header = b""
        yield _fasta_rows(rest), 1.0


def _fasta_rows(text: bytes) -> bytes:
    records = pc.split_pattern(pa.array([text + b"\n"], pa.large_binary()), "\n>").flatten()[1:]
    if not len(records):
        return b""
    parts = pc.extract_regex(records.cast(pa.string()), r"(?s)^(?P<name>[^\n]*)(?P<sequence>.*)")
    names = pc.replace_substring(parts.field("name"), '"', '""')
    counts = pc.extract_regex(names, r"(?i)\b(?:dupcount|duplicate_count|count|size)[=:](?P<count>\d+)")
    sequences = pc.replace_substring_regex(
        pc.replace_substring(parts.field("sequence"), "\n", ""), r'[\s"]', ""
    )
    rows = pc.binary_join_element_wise('"', names, '"\t', counts.field("count"), "\t", sequences, "\n", "")
    return bytes(rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()])


def _cdr3_within(reads: Text, starts: Text, lengths: Text) -> Text:
    found = [
        read[int(start) : int(start) + int(length)] if start.isdecimal() and length.isdecimal() else ""
        for read, start, length in zip(
            reads.to_pylist(), starts.to_pylist(), lengths.to_pylist(), strict=True
        )
    ]
    return pa.array(found, pa.large_string())


def _chains(rows: pa.Table, columns: list[str]) -> tuple[np.ndarray, str | None]:
    """Each row's chain, from the first of these columns that tells it; and the first column that told any."""
    chains, first = np.full(len(rows), -1, np.int8), None
    for column in columns:
        if chains.min() >= 0:
            break
        labels = pc.unique(rows[column])
        told = np.array([_chain_of(label) for label in labels.to_pylist()], np.int8)
        chains = np.where(chains < 0, told[pc.index_in(rows[column], labels).to_numpy()], chains)
        first = first or (column if told.max() >= 0 else None)
    return chains, first


def _chain_of(label: str) -> int:
    label = label.upper().replace("TCR", "TR")
    found = next((chain for word, chain in _CHAIN_WORDS.items() if word in label), label[:3])
    return CHAINS.index(found) if found in CHAINS else -1
