"""Which columns of numbers measure a cell, and why the others do not."""

import re

from screenroom.core.readers.tables.names import words

# Each pattern is searched for in a name's words, joined by single spaces.
_IDENTIFIER = (
    r"\b(id|ids|idx|index|uid|barcode|unnamed)$|^(unnamed|column) \d+$|^level \d$"
    r"|^(no|nr|number|row|rank|order)$"
)
_CALL = r"\b(pred|preds|predicted|predictions?|prob|proba|probability|probabilities|posterior|logits?)\b"

_NOT_OF_CELLS = {
    "identifier": (
        _IDENTIFIER
        + r"|\bmetadata\b|^(image )?(file ?name|path ?name|url|group|execution ?time|module ?error)\b"
        r"|\b(image|object|table) ?number|\blabel( [xy])?$|\bobject label\b|\blabel list\b"
        r"|^count |^(cell|nucleus|pathogen) (cell|nucleus|pathogen)$"
        r"|^(plate|well|col|column|field|site|fov|tile|frame|slice|image|object|cell|time|timepoint|t"
        r"|batch|replicate|rep|run|experiment|day|date|fold|split)( ?(number|num|no|nr|name|id|code))?$"
    ),
    "parent index": r"\bparent\b",
    "position": (
        r"\b(location|centroid|bbox|coords?|coordinates?|position|pos)\b|\bbounding ?box ?(min|max)"
        r"|\bcent(er|re)( ?(of )?mass)?( ?intensity)? ?[xyz]\b|\bc[xyz]$|^[xyzij]$|^[xy]m$"
        r"|\b[xyz] (min|max|cent(er|re))$|^(umap|tsne|t sne) ?[\dxy]$"
    ),
    "angle": r"\b(orientation|theta|angle|anglebetweenneighbors)\b|\bzernike ?phase\b",
    "score or class call": (
        _CALL
        + r"|(?<!\bz )\bscores?$|\b(class|classes|classify|classification|annotations?|annotate|cluster)\b"
        r"|^(test|call|called|hit|phenotype|outcome|confidence|affirm|eliminate|reach)$"
    ),
    "guide or treatment": (
        r"^(?!(\w+ ){3}).*\b(truth|true|guide|grna|sgrna|gene|target"
        r"|treatment|condition|compound|dose|concentration)\b"
    ),
}


def not_a_cell_feature(column: str) -> str:
    """Why a column's name rules it out, or "" if it does not."""
    spaced = " ".join(words(column))
    return next((reason for reason, pattern in _NOT_OF_CELLS.items() if re.search(pattern, spaced)), "")
