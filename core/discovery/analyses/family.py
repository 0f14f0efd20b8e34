"""Many layers and their pairs, asked of one map and corrected as one family."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from screenroom.core.discovery.analyses.chance import SMALLEST_Q, Crowd
from screenroom.core.discovery.analyses.conjunction import conjunction_tests
from screenroom.core.discovery.analyses.disagreement import disagreement_tests
from screenroom.core.discovery.analyses.findings import KINDS, Tests, as_one_family, q_values
from screenroom.core.discovery.analyses.fragmentation import fragmentation_tests
from screenroom.core.discovery.analyses.guilt import guilt_tests
from screenroom.core.discovery.analyses.layers import Clusters, Layer, labelled_layer, read_clusters
from screenroom.core.discovery.settings import Claims
from screenroom.core.discovery.validation.circularity import Circle, Families, circles, matching, related

SEED = 42
ALPHA = 0.05


@dataclass(frozen=True)
class Questions:
    """What is asked of a map, and which answers would be circular."""

    layers: tuple[Layer, ...]
    against: tuple[Layer, ...] = ()  # each layer is paired with these; without any, with the other layers
    inputs: tuple[str, ...] = ()
    circles: Mapping[str, Circle] = field(default_factory=dict)  # by layer
    repeats: Mapping[tuple[str, ...], str] = field(default_factory=dict)  # pairs that are one thing twice

    @property
    def everything(self) -> dict[str, Layer]:
        return {layer.name: layer for layer in self.layers + self.against}

    @property
    def pairs(self) -> list[tuple[Layer, Layer]]:
        """Each pair once, in the order in which it was asked."""
        pairs: dict[frozenset[str], tuple[Layer, Layer]] = {}
        for first, second in product(self.layers, self.against or self.layers):
            if first.name != second.name:
                pairs.setdefault(frozenset((first.name, second.name)), (first, second))
        return list(pairs.values())

    def test(
        self, analysis: Callable[..., Tests], clusters: Clusters, *arguments: Any, **options: Any
    ) -> Tests:
        """Run one analysis, and mark its rows if the layers among `arguments` make them circular."""
        tests = analysis(clusters, *arguments, **options)
        names = tuple(each.name for each in arguments if isinstance(each, Layer))
        involved = [self.circles[name] for name in names if name in self.circles]
        reason = " ".join(filter(None, [*(each.reason for each in involved), self.repeats.get(names)]))
        marks = {
            "circular": bool(reason),
            "circular_reason": reason,
            "circular_columns": _distinct(name for each in involved for name in each.columns),
            "used_columns": self.inputs,
        }
        return replace(tests, rows=[row | marks for row in tests.rows], circular=bool(reason))

    def only(self, genes: np.ndarray) -> "Questions":
        return self._with({name: layer.only(genes) for name, layer in self.everything.items()})

    def shuffled(self, rng: np.random.Generator) -> "Questions":
        return self._with({name: layer.shuffled(rng) for name, layer in self.everything.items()})

    def _with(self, changed: Mapping[str, Layer]) -> "Questions":
        layers, against = (tuple(changed[each.name] for each in part) for part in (self.layers, self.against))
        return replace(self, layers=layers, against=against)


@dataclass(frozen=True)
class Survey:
    findings: pd.DataFrame
    tests: dict[str, int]  # by kind; together they are the family


def ask(
    nodes: pd.DataFrame,
    layers: Iterable[str],
    against: Iterable[str] = (),
    *,
    used_columns: Iterable[str] = (),
    families: Families = (),
    kinds: Mapping[str, str | None] | None = None,
) -> Questions:
    """Read the layers, and work out which of them built the map or repeat each other."""

    def read(names: Iterable[str]) -> tuple[Layer, ...]:
        return tuple(labelled_layer(nodes, name, (kinds or {}).get(name)) for name in _distinct(names))

    asked = Questions(read(layers), read(against), _distinct(used_columns))
    declared = [set(matching(nodes, family)) for family in families]
    repeats: dict[tuple[str, ...], str] = {}
    for first, second in asked.pairs:
        if relation := related(first, second, declared, gaps=False):
            reason = f"{second.name} {relation}."
            repeats |= {(first.name, second.name): reason, (second.name, first.name): reason}
    found = circles(nodes, list(asked.everything.values()), asked.inputs, families)
    return replace(asked, circles=found, repeats=repeats)


def survey(clusters: Clusters, questions: Questions, claims: Claims) -> Survey:
    """Every analysis that suits each layer and each pair, corrected together."""
    pairs = questions.pairs
    both_ways = pairs + [(second, first) for first, second in pairs]
    guilty = [questions.test(guilt_tests, clusters, layer, claims) for layer in questions.layers]
    joint = [questions.test(conjunction_tests, clusters, *pair, claims) for pair in _of_categories(pairs)]
    # The exact tests come first: their number and results say how many random draws the others need.
    exact = guilty + joint
    family = sum(tests.size for tests in exact) + len(both_ways) * len(clusters.names)
    independent = [Tests(size=tests.size) if tests.circular else tests for tests in exact]
    crowd = Crowd(family, int(np.count_nonzero(q_values(independent) <= SMALLEST_Q)))
    split = [
        questions.test(disagreement_tests, clusters, *pair, claims, seed=SEED, crowd=crowd)
        for pair in both_ways
    ]
    broken = [
        questions.test(fragmentation_tests, clusters, *pair, claims, seed=SEED, crowd=crowd)
        for pair in _of_categories(both_ways)
    ]
    parts = zip(KINDS, (guilty, split, joint, broken), strict=True)
    sizes = {kind: sum(tests.size for tests in part) for kind, part in parts}
    return Survey(as_one_family(exact + split + broken), sizes)


def discover(
    nodes: pd.DataFrame,
    labels: ArrayLike,
    layers: Iterable[str],
    against: Iterable[str] = (),
    *,
    used_columns: Iterable[str] = (),
    families: Families = (),
    claims: Claims | None = None,
) -> Survey:
    """All four analyses over these layers and their pairs, as one family of tests."""
    questions = ask(nodes, layers, against, used_columns=used_columns, families=families)
    return survey(read_clusters(nodes, labels), questions, claims or Claims())


def _of_categories(pairs: Iterable[tuple[Layer, Layer]]) -> list[tuple[Layer, Layer]]:
    return [(first, second) for first, second in pairs if first.is_category and second.is_category]


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
