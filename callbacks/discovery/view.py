"""What the Discovery page has in focus, and the map that it shows. None of this changes a result."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from screenroom.components.shared.page import PageRun
from screenroom.core.discovery import lookup, outputs, stages
from screenroom.core.discovery.analyses.family import ANALYSES
from screenroom.core.engine.settings import Settings, setting
from screenroom.core.engine.tasks import task
from screenroom.core.readers import GeneTable


@dataclass(frozen=True, kw_only=True)
class Listing(Settings):
    analysis: str = setting(
        "all", "Analysis", choices={"all": "All"} | {kind: each.title for kind, each in ANALYSES.items()}
    )
    misses: bool = setting(False, "Near misses", "Also list the claims that chance could explain.")


@dataclass(frozen=True, kw_only=True)
class Colour(Settings):
    colour: str = setting("", "Colour", "The column that colours the genes.")


@dataclass(frozen=True, kw_only=True)
class Predicted(Settings):
    predicted: str = setting("", "Layer", "The layer whose predictions are shown.")


@dataclass(frozen=True, kw_only=True)
class FindingFocus(Settings):
    finding: str = setting("", "Finding")


@dataclass(frozen=True, kw_only=True)
class GeneFocus(Settings):
    gene: str = setting("", "Find a gene", "An identifier or a symbol, or a few letters of a description.")


@dataclass(frozen=True, kw_only=True)
class SetFocus(Settings):
    gene_set: str = setting("", "Chosen set", "The set whose likely new members are listed.")


def shown(run: PageRun) -> stages.Mapped:
    """A report waits for the final map."""
    return stages.final(run) if run.reporting else stages.shown(run)


def judged(run: PageRun) -> pd.DataFrame:
    return outputs.judged_findings(run, shown(run), wait=run.reporting)


def counted(run: PageRun) -> pd.DataFrame:
    return outputs.counted_findings(run, shown(run), wait=run.reporting)


def checked(run: PageRun) -> pd.DataFrame:
    return outputs.checked_findings(run, shown(run), wait=run.reporting)


def predicted_layer(run: PageRun) -> str:
    chosen, layers = run.settings(Predicted).predicted, stages.planned(run).layers
    return chosen if chosen in layers else next(iter(layers), "")


def matches(run: PageRun) -> tuple[np.ndarray, list[str]]:
    """The rows that match the gene search, best first, and the text of each that does."""
    text = run.settings(GeneFocus).gene.strip()
    if not text:
        return np.empty(0, int), []
    return run.quick(task("Finding the gene", _search, run.data, stages.catalogue(run).descriptions, text))


def _search(table: GeneTable, descriptions: tuple[str, ...], text: str) -> tuple[np.ndarray, list[str]]:
    return lookup.search_genes(table.genes, table.symbols, descriptions, text)


def gene_row(run: PageRun) -> int | None:
    rows = matches(run)[0]
    return int(rows[0]) if len(rows) == 1 else None


def descriptions(run: PageRun) -> pd.DataFrame:
    """The column that best describes each gene in words, or no column."""
    table = run.result(run.data)
    prose = [name for name in stages.catalogue(run).descriptions if name not in table.symbols]
    return run.quick(task("Reading the descriptions", _in_brief, run.data, [*prose, *table.symbols][:1]))


def _in_brief(table: GeneTable, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame({name: lookup.in_brief(table.genes[name]) for name in names}, table.genes.index)


def described(run: PageRun, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """These rows with each gene's description, and that column's name if there is one."""
    words = descriptions(run).set_index(run.result(run.data).genes["gene_id"])
    words = words.drop(columns=list(rows), errors="ignore")
    return rows.join(words, on="gene_id"), list(words)
