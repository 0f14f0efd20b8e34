"""Made-up T-cell repertoires: trimmed V, D and J ends joined by random residues, with planted faults."""

import random
from dataclasses import dataclass

import numpy as np
import pandas as pd

from screenroom.core.readers.data import Reading
from screenroom.core.readers.repertoires.data import Repertoires, Sample
from screenroom.core.readers.repertoires.sequences import AMINO_ACIDS, LETTERS


@dataclass(frozen=True)
class Locus:
    """The germline residues that genes give to a CDR3, the commonest gene first."""

    v: str
    d: str
    j: str
    inserted: float  # residues at each junction, on average


BETA = Locus(
    v="CASSL CASSY CASSE CASSQ CASSP CSAR CASSV CSVE CATSD CAWS CAISE CASGL",
    d="GTGG GQG DRG GLAGG TSG GTSGG",
    j="SYEQYF SYNEQFF STDTQYF NTEAFF QETQYF NTGELFF NYGYTF SNQPQHF SYNSPLHF TNEKLFF SGNTIYF AKNIQYF SGANVLTF",
    inserted=1.3,
)
ALPHA = Locus(
    v="CAVR CAAS CALSE CAMRE CAVN CVVS CATD CAGQ CIVRV CAYRS CLVGD",
    d="",
    j="NTGNQFYF SGGSYIPTF NNNDMRF DSNYQLIW NQGGKLIF SGTYKYIF TGGGNKLTF NTNAGKSTF YNFNKFYF SSASKIIF",
    inserted=1.2,
)
INSERTED = "GGGGGGGRRRRRPPPPSSSSLLLLAAATTTDDVVVEEQQIINKHYFWM"  # about as often as random joining makes them
ERROR_FREE = 3  # clones with fewer reads than this are too small to show sequencing errors


def recombine(locus: Locus, n: int, seed: int) -> list[str]:
    """`n` distinct CDR3s."""
    rng, found = random.Random(seed), dict[str, None]()
    genes = [segments.split() or [""] for segments in (locus.v, locus.d, locus.j)]
    usage = [np.cumsum(0.78 ** np.arange(len(each))).tolist() for each in genes]

    def insertion() -> str:
        return "".join(rng.choices(INSERTED, k=sum(rng.random() < locus.inserted / 5 for _ in range(5))))

    while len(found) < n:
        v, d, j = (rng.choices(each, cum_weights=used)[0] for each, used in zip(genes, usage, strict=True))
        start = rng.randrange(3)
        middle = d[start : start + rng.randint(1, 4)] + insertion() if d else ""
        v, j = v[: max(len(v) - rng.choice((0, 0, 1, 1, 1, 2)), 2)], j[rng.choice((0, 1, 1, 2, 2, 3)) :]
        found[v + insertion() + middle + j] = None
    return list(found)


def simulate_sample(name: str, n: int, *, errors: float = 0, contaminants: float = 0, seed: int) -> Sample:
    """Beta chains, some shares of which are misread copies of large clones, or alpha chains."""
    rng, misread, foreign = np.random.default_rng(seed), round(errors * n), round(contaminants * n)
    sequences = recombine(BETA, n - misread - foreign, seed)
    counts = np.minimum(rng.zipf(1.9, len(sequences)), 5000)
    sources = np.where(counts >= ERROR_FREE, np.sqrt(counts), 0)
    for source in rng.choice(len(sequences), misread, p=sources / sources.sum()):
        original = sequences[source]
        at = rng.integers(len(original))
        wrong = rng.choice(["", *LETTERS[AMINO_ACIDS].replace(original[at], "")])
        sequences.append(original[:at] + wrong + original[at + 1 :])
    rows = pd.DataFrame(
        {
            "junction_aa": sequences + recombine(ALPHA, foreign, seed),
            "duplicate_count": np.concatenate([counts, np.ones(misread, int), rng.geometric(0.6, foreign)]),
            "planted": np.repeat(["", "sequencing error", "alpha chain"], [len(counts), misread, foreign]),
        }
    ).sort_values("duplicate_count", ascending=False, kind="stable", ignore_index=True)
    return Sample(
        name, rows, rows["junction_aa"], rows["duplicate_count"].to_numpy(), pd.Categorical([""] * n)
    )


def example() -> Repertoires:
    """Four donors with a few sequencing errors each. The third is also contaminated."""
    return Repertoires(
        queries=tuple(
            simulate_sample(f"donor {name}", n, errors=0.03, contaminants=contaminants, seed=seed)
            for seed, (name, n, contaminants) in enumerate(
                [("A", 3200, 0), ("B", 2700, 0), ("C", 3000, 0.08), ("D", 2400, 0)], start=1
            )
        ),
        alphabet=AMINO_ACIDS,
        chain="TRB",
        reference=simulate_sample("healthy donors", 15_000, seed=0),
        reading=Reading(roles={"sequence": "junction_aa", "count": "duplicate_count"}),
    )
