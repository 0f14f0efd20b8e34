"""What a map of genes says about the genes that nobody has measured."""

from screenroom.core.discovery.analyses import conjunction, disagreement, explains_fragmentation, guilt
from screenroom.core.discovery.family import discover
from screenroom.core.discovery.findings import yield_score
from screenroom.core.discovery.rules import (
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
