"""What it takes for a cluster to make a claim."""

ABSENT = frozenset(
    {
        "",
        "unlabeled",
        "unlabelled",
        "unassigned",
        "not assigned",
        "unclassified",
        "unclear",
        "unknown",
        "nan",
        "none",
        "no data",
    }
)
NOISE = -1

MIN_CLUSTER = 10  # genes in a cluster
MIN_CATEGORY = 5  # genes of one category in a cluster
MIN_MEMBERS = 3  # genes of one set in a cluster: complexes are small
MIN_PREDICTIONS = 3  # unmeasured genes that a guilt finding is about
MIN_LIFT = 2.0  # times the rate among all labelled genes
MIN_PURITY = 0.25  # of the cluster's labelled genes
MAX_SHARE = 0.25  # of the map, in one cluster
MIN_SPLIT = 1.0  # standard deviations of the layer, between two sides
MIN_EFFECT = 0.5  # Cohen's d
MIN_AGREEMENT = 0.6  # of the cluster's labelled genes, for it to agree on a layer
CLOSE = 0.5  # standard deviations from the cluster's median, within which a gene agrees on a quantity
MIN_INTERACTION = 1.25  # a pair's lift over the larger of its two single lifts
