"""Adds the guide table, hits' cards and phenotypes to the Cells page."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from screenroom.callbacks.cells import focus
from screenroom.callbacks.hits import card, tables
from screenroom.callbacks.hits.view import Level
from screenroom.components.shared.page import Control, Page, PageRun, Panel, ReportSection, Tab
from screenroom.components.shared.widgets import notice
from screenroom.core.guides.calls import calling
from screenroom.core.guides.hits import outputs

REPORTED_HITS = 100

GUIDES = [
    Panel("volcano", tables.draw_volcano, "Effects on the score", width=5, height=340, report=True),
    Panel(
        "effects",
        tables.draw_effects,
        "Guide table",
        "Click a row, or a point of the plot, for its card.",
        width=7,
        height=360,
        controls=[Control(Level, "level", buttons=True)],
        report=True,
    ),
]
CARD = [
    Panel("hit", card.draw_heading),
    Panel("hit-wells", card.draw_wells, "Wells", width=5, height=220),
    Panel("hit-plates", card.draw_plates, "Effect by plate (wells)", width=3),
    Panel("hit-left-out", card.draw_left_out, "Without each well", width=4),
    Panel("hit-phenotype", card.draw_phenotype, "Phenotype", width=6),
    Panel("hit-guides", card.draw_guides, "The gene's guides", width=3),
    Panel("hit-alike", card.draw_look_alikes, "Looks most like", width=3),
    Panel("hit-cells", card.draw_cells, "Cells", slow=True),
]
PHENOTYPES = [
    Panel("heat-map", tables.draw_heat_map, "Hits by features", report=True),
    Panel("send", tables.draw_sending),
    Panel(
        "phenotypes",
        tables.draw_phenotypes,
        "Phenotypes",
        "The features that each one changes, tested across wells.",
        report=True,
    ),
]


def with_hits(page: Page) -> Page:
    tabs = [tab for tab in page.tabs if tab.id != "guides"]
    place = 1 + [tab.id for tab in tabs].index("cells")
    tabs[place:place] = [
        Tab("guides", "Guides", GUIDES),
        Tab("card", "Card", CARD),
        Tab("phenotypes", "Phenotypes", PHENOTYPES),
    ]
    return replace(
        page,
        top=[replace(panel, draw=partial(_unless_a_card_is_open, panel.draw)) for panel in page.top],
        tabs=tabs,
        actions={**page.actions, "send_profiles": tables.send_profiles},
        downloads={**page.downloads, "profiles": tables.download_profiles},
        subject=card.subject,
        subject_settings=["guide"],
        report_sections=[*page.report_sections, _report_cards],
    )


def _unless_a_card_is_open(draw: Callable[[PageRun], Any], run: PageRun) -> Any:
    """A card needs the headline's room, and the next hit should not wait for it."""
    is_open = run.text("tab") == "card" and not run.reporting and focus.chosen_guide(run)
    return None if is_open else draw(run)


def _report_cards(run: PageRun) -> Iterator[ReportSection]:
    """A card for each hit, and for each guide or gene that was marked."""
    guides = outputs.hit_names(run, "guide")
    genes = run.result(run.data).genes
    shown_by_a_guide = {genes.get(guide, guide) for guide in guides}
    hits = [*guides, *(gene for gene in outputs.hit_names(run, "gene") if gene not in shown_by_a_guide)]
    marked = [note.subject.key for note in run.notes() if note.subject.kind in ("guide", "gene")]
    on_paper = [replace(panel, width=12 if panel.width == 12 else 6) for panel in CARD]
    for name in dict.fromkeys([*hits[:REPORTED_HITS], *marked]):
        if guides_of_it := calling.guides_of(run, name):
            level = "Guide" if guides_of_it == (name,) else "Gene"
            yield ReportSection(f"{level} {name}", {"guide": name, "readout": None}, on_paper)
    if rest := len(set(hits[REPORTED_HITS:]) - set(marked)):
        more = notice(f"{rest:,} weaker hits have no card here. Mark any of them to add its card.")
        yield ReportSection("Other hits", {}, [Panel("hit-more", lambda _: more)])
