"""What a map of genes says about the genes that nobody has measured."""

from screenroom.core.discovery.analyses.findings import yield_score
from screenroom.core.discovery.api import conjunction, disagreement, discover, explains_fragmentation, guilt
from screenroom.core.discovery.settings import Claims

__all__ = [
    "Claims",
    "conjunction",
    "disagreement",
    "discover",
    "explains_fragmentation",
    "guilt",
    "yield_score",
]
