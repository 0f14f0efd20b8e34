"""The corrections that a user can make to how repertoire files are read."""

from dataclasses import dataclass

from screenroom.core.engine.settings import setting
from screenroom.core.readers.choices import FileChoices

ALL_CHAINS = "all"
CHAINS = ("TRA", "TRB", "TRG", "TRD", "IGH", "IGK", "IGL")


@dataclass(frozen=True, kw_only=True)
class RepertoireChoices(FileChoices):
    sequence_column: str | None = setting(None, "Sequence column", "The column with the CDR3 sequence.")
    count_column: str | None = setting(None, "Count column", "How often each sequence was seen, or none.")
    sample_column: str | None = setting(None, "Sample column", "Splits a file into samples, or none.")
    donor_column: str | None = setting(None, "Donor column", "Says which samples are of one donor, or none.")
    chain: str | None = setting(
        None,
        "Chain",
        "The chain to score, where a file says which is which.",
        choices={**{chain: chain for chain in CHAINS}, ALL_CHAINS: "All chains together"},
    )
    alphabet: str | None = setting(
        None,
        "Alphabet",
        "Which sequences to score, where the files have both.",
        choices={"aa": "Amino acids", "nt": "Nucleotides"},
    )
    productive_only: bool = setting(
        False, "Productive only", "Also set aside the rows that the file marks as not productive."
    )
