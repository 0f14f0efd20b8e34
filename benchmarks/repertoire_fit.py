"""What becomes of a false-positive rate of 2% when the reference does not suit the sample.

Usage: repertoire_fit.py DEEP OTHER_CHAIN OTHER_SPECIES DONOR DONOR...

DEEP is one deep sample, most abundant first. The donors are of one other protocol.
"""

import random
import sys
import warnings
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

import numpy as np
from repertoire_accuracy import distinct_sequences

from screenroom.core.readers.repertoires.sequences import AMINO_ACIDS, LETTERS
from screenroom.core.repertoire import screen_repertoire


def lineages(founders: list[str], members: int, dice: random.Random) -> list[str]:
    return [
        "".join(dice.choice(LETTERS[AMINO_ACIDS]) if dice.random() < 0.15 else letter for letter in founder)
        for founder in founders
        for _ in range(members)
    ]


def line(name: str, pairs: list[tuple[list[str], list[str]]], foreign: Sequence[str] = ()) -> str:
    """The `foreign` sequences are added to each sample, and left out of its rates."""
    plain = [screen_repertoire(*pair, check_fit=False).flagged.mean() for pair in pairs]
    checked = [screen_repertoire(reference, [*foreign, *sample]) for reference, sample in pairs]

    def span(rates: list[float]) -> str:
        return (
            " to ".join(dict.fromkeys(f"{each:.1%}" for each in (min(rates), max(rates)))) if rates else "–"
        )

    stated = [each.flagged[len(foreign) :].mean() for each in checked if each.fit != "differs"]
    fits, numbers = np.unique([each.fit for each in checked], return_counts=True)
    verdicts = ", ".join(f"{number} {fit}" for fit, number in zip(fits, numbers, strict=True))
    return f"| {name} | {span(plain)} | {verdicts} | {span(stated)} |"


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    deep, chain, other, *donors = (distinct_sequences(Path(each)) for each in sys.argv[1:])
    dice = random.Random(0)
    random_founders = ["".join(dice.choices(LETTERS[AMINO_ACIDS], k=dice.randint(12, 18))) for _ in range(60)]
    cases = {
        "Another donor of one protocol": list(permutations(donors, 2)),
        "The 500 largest clones of another protocol": [(deep[:500], each) for each in donors],
        "Another protocol, against the deep sample": [(each, deep) for each in donors],
        "Another protocol, against its 5,000 largest clones": [(each, deep[:5000]) for each in donors],
        "Its own 500 or 2,000 largest clones, against the rest": [(deep[:n], deep[n:]) for n in (500, 2000)],
        "Another protocol, against those of them that end in F": [
            (each, [sequence for sequence in deep[:5000] if sequence.endswith("F")]) for each in donors
        ],
        "Human, against another species": [(each, other) for each in (deep, donors[0])],
        "60 lineages of 800, from real or random founders": [
            (lineages(each, 800, dice), donors[1]) for each in (dice.sample(donors[0], 60), random_founders)
        ],
    }
    print("| Reference | Flagged, unchecked | Fit | Flagged where 2% is stated |\n|---|---|---|---|")
    for name, pairs in cases.items():
        print(line(name, pairs), flush=True)
    for name, pool in (("another chain", chain), ("another species", other)):
        for number in (500, 2000):
            mixed = f"Another donor, with {number:,} sequences of {name} added"
            print(line(mixed, list(permutations(donors, 2)), dice.sample(pool, number)), flush=True)
