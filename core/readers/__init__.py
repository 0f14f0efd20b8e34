"""Files as biologists have them, turned into one vocabulary for each page."""

from screenroom.core.readers.choices import GeneChoices
from screenroom.core.readers.data import GeneSet, GeneTable, Reading
from screenroom.core.readers.genes.table import read_genes, with_pasted_sets
from screenroom.core.readers.repertoires.choices import RepertoireChoices
from screenroom.core.readers.repertoires.data import Repertoires, Sample
from screenroom.core.readers.repertoires.samples import read_repertoires
from screenroom.core.readers.screens.choices import ScreenChoices
from screenroom.core.readers.screens.data import Screen
from screenroom.core.readers.screens.screen import read_screen

__all__ = [
    "GeneChoices",
    "GeneSet",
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
    "with_pasted_sets",
]
