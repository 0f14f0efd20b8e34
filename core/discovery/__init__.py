"""What a map of genes says about the genes that nobody has measured."""

from screenroom.core.discovery.analyses.family import discover
from screenroom.core.discovery.analyses.findings import yield_score
from screenroom.core.discovery.analyses.rules import (
    ABSENT,
    MAX_SHARE,
    MIN_CATEGORY,
    MIN_CLUSTER,
    MIN_EFFECT,
    MIN_LIFT,
    MIN_PREDICTIONS,
    MIN_PURITY,
    MIN_SPLIT,
)
from screenroom.core.discovery.analyses.single import conjunction, disagreement, explains_fragmentation, guilt

__all__ = [
    "ABSENT",
    "MAX_SHARE",
    "MIN_CATEGORY",
    "MIN_CLUSTER",
    "MIN_EFFECT",
    "MIN_LIFT",
    "MIN_PREDICTIONS",
    "MIN_PURITY",
    "MIN_SPLIT",
    "conjunction",
    "disagreement",
    "discover",
    "explains_fragmentation",
    "guilt",
    "yield_score",
]
