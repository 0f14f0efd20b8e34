"""The Card tab: the evidence about the guide or gene in focus."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from screenroom.callbacks.cells import focus
from screenroom.callbacks.hits.view import CardReadout, Level
from screenroom.callbacks.pictures.panels import guide_gallery
from screenroom.components.hits import card as shown
from screenroom.components.hits import rows
from screenroom.components.shared.page import Captioned, PageRun
from screenroom.core.guides.hits import outputs
from screenroom.core.guides.hits.card import SCORE, Card, Readout, agreement, card, verdict
from screenroom.core.guides.quality.verdicts import touching
from screenroom.core.guides.settings import Significance
from screenroom.core.plural import counted
from screenroom.core.workspace.reviews.notes import Subject

LOOK_ALIKES = 6


def in_focus(run: PageRun) -> Card | None:
    name = focus.chosen_guide(run)
    return card(run, name, run.settings(CardReadout).readout) if name else None


def subject(run: PageRun) -> Subject | None:
    if (about := in_focus(run)) is None:
        return None
    sentence, _ = verdict(about, run.settings(Significance).fdr)
    return Subject(about.level, about.name, f"{about.level.title()} {about.name}", evidence=sentence)


def draw_heading(run: PageRun) -> Any:
    if (about := in_focus(run)) is None:
        return shown.choice_of_hits(outputs.hit_names(run, run.settings(Level).level))
    descriptions = run.result(run.data).descriptions
    description = descriptions.get(about.name) or descriptions.get(about.gene, "")
    failures = [each.sentence for each in touching(run, about.name)]
    hits = None if run.reporting else outputs.hit_names(run, about.level)
    return shown.heading(about, description, verdict(about, run.settings(Significance).fdr), failures, hits)


def _of_readout(draw: Callable[[Card, Readout], Any]) -> Callable[[PageRun], Any]:
    """Makes a panel that is hidden unless something in focus was tested."""

    @wraps(draw)
    def panel(run: PageRun) -> Any:
        about = in_focus(run)
        return draw(about, about.readout) if about and about.readout else None

    return panel


@_of_readout
def draw_wells(_: Card, found: Readout) -> Captioned:
    readout = "Score" if found.label == SCORE else f"{found.label} (adjusted)"
    return Captioned(shown.wells_figure(found), title=f"{readout} against share, by well")


@_of_readout
def draw_plates(_: Card, found: Readout) -> Any:
    return rows.by_plate(found)


@_of_readout
def draw_left_out(_: Card, found: Readout) -> Any:
    return rows.without_each_well(found) if found.without["effect"].count() else None


@_of_readout
def draw_guides(about: Card, found: Readout) -> Captioned | None:
    if len(found.guides) < 2:
        return None
    return Captioned(rows.by_guide(found, about.name), title=agreement(found.guides))


def draw_cells(run: PageRun) -> Any:
    name = focus.chosen_guide(run)
    return guide_gallery(run, name) if name else None


def draw_phenotype(run: PageRun) -> Captioned | None:
    if (about := in_focus(run)) is None or about.lines.empty:
        return None
    fdr = run.settings(Significance).fdr
    changed = int((about.lines["q"] <= fdr).sum())
    title = f"Phenotype: {counted(changed, 'feature')}, in SD" if changed else "No phenotype shown"
    bars = rows.by_feature(about.lines, fdr, about.readout.label if about.readout else "")
    return Captioned(bars, title=title)


def draw_look_alikes(run: PageRun) -> Any:
    if (about := in_focus(run)) is None:
        return None
    similarity = outputs.look_alikes(run, about.level, about.name)
    similarity = similarity[similarity > 0].head(LOOK_ALIKES)
    return rows.by_similarity(similarity) if len(similarity) else None
