"""Files as biologists have them, turned into one vocabulary for each page."""

from screenroom.core.readers.choices import GeneChoices, RepertoireChoices, ScreenChoices
from screenroom.core.readers.data import GeneTable, Reading, Repertoires, Sample, Screen
from screenroom.core.readers.genes.table import read_genes
from screenroom.core.readers.repertoires.samples import read_repertoires
from screenroom.core.readers.screens.screen import read_screen

__all__ = [
    "GeneChoices",
    "GeneTable",
    "Reading",
    "RepertoireChoices",
    "Repertoires",
    "Sample",
    "Screen",
    "ScreenChoices",
    "read_genes",
    "read_repertoires",
    "read_screen",
]
