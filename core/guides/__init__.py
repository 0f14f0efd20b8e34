"""Which guide does each cell of a pooled screen carry?"""

from screenroom.core.guides.api import Assignment, assign, assign_screen
from screenroom.core.guides.calls.evidence import (
    CIRCULAR,
    QUADRANTS,
    REASONS,
    Calls,
    Evidence,
    Focus,
    cell_table,
    decide,
    focus,
    guide_labels,
    quadrants,
    reads_only,
)
from screenroom.core.guides.calls.tuning import decision_for, precision_curve
from screenroom.core.guides.hits.effects import Effects, guide_effects
from screenroom.core.guides.hits.profiles import gene_profiles
from screenroom.core.guides.model.fit import Fit, fit_guides
from screenroom.core.guides.model.pool import ABSTAIN, Pool, make_pool
from screenroom.core.guides.propagation.graph import cell_points, propagate, similarity_graph, weigh_edges
from screenroom.core.guides.propagation.published import (
    SudokuResult,
    anchors_for,
    constrain_to_fractions,
    published_evidence,
    sudoku,
)
from screenroom.core.guides.propagation.sequential import order_sensitivity, sequential_evidence, sudoku_all
from screenroom.core.guides.quality.trust import (
    Accuracy,
    accuracy,
    assigned_shares,
    distinguishable_guides,
    reliability,
    truth_codes,
)
from screenroom.core.guides.screen.controls import find_controls
from screenroom.core.guides.screen.wells import WellShares, shares_from_reads, summarise_wells
from screenroom.core.guides.simulate import simulate_screen

__all__ = [
    "ABSTAIN",
    "CIRCULAR",
    "QUADRANTS",
    "REASONS",
    "Accuracy",
    "Assignment",
    "Calls",
    "Effects",
    "Evidence",
    "Fit",
    "Focus",
    "Pool",
    "SudokuResult",
    "WellShares",
    "accuracy",
    "anchors_for",
    "assign",
    "assign_screen",
    "assigned_shares",
    "cell_points",
    "cell_table",
    "constrain_to_fractions",
    "decide",
    "decision_for",
    "distinguishable_guides",
    "find_controls",
    "fit_guides",
    "focus",
    "gene_profiles",
    "guide_effects",
    "guide_labels",
    "make_pool",
    "order_sensitivity",
    "precision_curve",
    "propagate",
    "published_evidence",
    "quadrants",
    "reads_only",
    "reliability",
    "sequential_evidence",
    "shares_from_reads",
    "similarity_graph",
    "simulate_screen",
    "sudoku",
    "sudoku_all",
    "summarise_wells",
    "truth_codes",
    "weigh_edges",
]
