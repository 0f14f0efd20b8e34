"""Which columns of numbers are measurements, and why the others are not."""

import re
from collections.abc import Sequence

from screenroom.core.readers.account import Account
from screenroom.core.readers.choices import FeatureChoices
from screenroom.core.readers.tables.names import key, matching, words

# Each pattern is searched for in a name's words, joined by single spaces.
IDENTIFIER = (
    r"\b(id|ids|idx|index|uid|barcode|unnamed)$|^(unnamed|column) \d+$|^level \d$"
    r"|^(no|nr|number|row|rank|order)$"
)
CALL = r"\b(pred|preds|predicted|predictions?|prob|proba|probability|probabilities|posterior|logits?)\b"

_NOT_OF_GENES = {
    "identifier": IDENTIFIER + r"|\b(entrez|taxid|taxon|pmid|cluster)\b",
    "position": r"^(gene |tx |genomic )?(chr|chrom|chromosome|start|end|stop|strand|position|pos)$"
    r"|^(umap|tsne) ?\w$",
    "prediction": CALL + r"|\b(svm|tagm|knn|confidence)\b|^scores?$",
    "significance": r"\b([pq] ?val(ue)?s?|padj|adj p|p adj|fdr)\b|^[pq]$",
    "known label": r"^(truth|true \w+|class|label|markers?)$",
}


def _first_reason(patterns: dict[str, str], column: str) -> str:
    spaced = " ".join(words(column))
    return next((reason for reason, pattern in patterns.items() if re.search(pattern, spaced)), "")


def not_a_gene_feature(column: str, labels: Sequence[str]) -> str:
    """`labels` are the table's columns of text: beside `svm`, `svm.scores` is no measurement."""
    scored = re.fullmatch(r"(.+?)scores?", key(column))
    if scored and scored[1] in map(key, labels):
        return "prediction"
    return _first_reason(_NOT_OF_GENES, column)


def corrected(
    numeric: Sequence[str], reasons: dict[str, str], choices: FeatureChoices, account: Account
) -> list[str]:
    """The features among `numeric` once the user has had their say. Adding wins, so `*` can drop the rest."""
    reasons = dict.fromkeys(matching(numeric, choices.drop_features), "your choice") | reasons
    added = matching(numeric, choices.add_features)
    left_out = {column: reasons[column] for column in numeric if column in reasons and column not in added}
    account.left_out |= left_out
    return [column for column in numeric if column not in left_out]
