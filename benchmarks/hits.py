"""CPU time of the guide table, of phenotypes and of a card, at usual sizes and at ten times those."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from inputs import screen_of

from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import task
from screenroom.core.guides import stages
from screenroom.core.guides.hits import outputs
from screenroom.core.guides.hits import stages as hit_stages
from screenroom.core.guides.hits.card import card

# cells, features, guides, plates
SHAPES = [
    (31_000, 20, 2_000, 4),
    (307_000, 20, 20_000, 40),
    (9_600, 500, 100, 1),
    (9_600, 5_000, 100, 1),
    (100_000, 50, 400, 4),
    (1_000_000, 50, 400, 10),
]


def cpu_seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def measure() -> Iterator[tuple[str, str]]:
    for shape in SHAPES:
        run = Run(task("Simulating", screen_of, *shape), {})
        run.result(stages.wells(run))
        table, looks = (
            cpu_seconds(run.result, stage(run)) for stage in (stages.effects, hit_stages.phenotypes)
        )
        names = outputs.hit_names(run, "guide") or run.result(stages.effects(run)).guides["guide"].tolist()
        yield (
            "Guide table, phenotypes and a card: {:,} cells, {:,} features, {:,} guides".format(*shape),
            f"{table:.2g} s, {looks:.2g} s and {1000 * cpu_seconds(card, run, names[-1]):.0f} ms of CPU",
        )


if __name__ == "__main__":
    for row in measure():
        print(*row, sep=": ", flush=True)
