"""Speed of building a graph and of SCALE scores, beside LZGraphs 3.2.0, on simulated beta chains."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from screenroom.core.repertoire import FlashBackGraph
from screenroom.core.repertoire.simulate import BETA, recombine

sys.path.append(str(Path(__file__).parent / ".peers"))

SEQUENCES = 1_000_000
REPEATS = 3


def seconds(work: Callable[[], object]) -> float:
    """The best of a few runs, so that the first one warms up."""
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def measure() -> list[tuple[str, float, float]]:
    import LZGraphs

    source = FlashBackGraph(recombine(BETA, 50_000, seed=0))
    reference, query = (source.simulate(SEQUENCES, seed=seed) for seed in (1, 2))

    def times(graph_class: type) -> tuple[float, float]:
        graph = graph_class(reference)
        calibration = graph.calibrate_scale(n_sim=50_000, seed=0)
        return seconds(lambda: graph.scale_score(query, calibration)), seconds(lambda: graph_class(reference))

    work = ("SCALE scores for 1M sequences, from a Python list", "Build a graph from 1M sequences")
    return list(zip(work, times(LZGraphs.FlashBackGraph), times(FlashBackGraph), strict=True))


if __name__ == "__main__":
    for name, peer, ours in measure():
        print(f"{name}: LZGraphs {peer:.2f} s, Screenroom {ours:.3f} s, {peer / ours:.1f}x")
