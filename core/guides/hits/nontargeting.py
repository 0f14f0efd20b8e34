"""Guides that target nothing, recognised by the names that libraries give them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

# Whole words only: NT5E, NTRK1 and NEGR1 are genes.
_NAMES = (
    r"(?:^|[^a-z0-9])(?:sg)?(?:"
    r"non?[\W_]?target(?:ing|ed)?(?:[\W_]?(?:control|ctrl))?(?:guide\w*)?|ntc|nt|no[\W_]?site"
    r"|neg(?:ative)?[\W_]?(?:control|ctrl)|neg(?:ative)?|scrambled?|sgscr|safe(?:[\W_]?(?:harbou?r|targeting))?"
    r"|intergenic"
    r")\d*(?:$|[^a-z0-9])"
    r"|^(?:sg)?(?:control|ctrl)[\W_\d]*$"
    r"|(?:^|_)0{6}(?:_\d+)?$"  # spaCR's libraries
)


def is_non_targeting(names: Iterable[str]) -> np.ndarray:
    """A mask of the guide or gene names that mean a negative control, such as NTC_1 or Non-Targeting."""
    return pd.Series(list(names), dtype=str).str.contains(_NAMES, case=False).to_numpy(bool)
