"""Speed of the four analyses beside starplast 0.54.0, on the Toxoplasma table that its package ships."""

import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from timeit import repeat
from types import ModuleType

import numpy as np
import pandas as pd

from screenroom.core import discovery
from screenroom.core.discovery.analyses.layers import matching
from screenroom.core.discovery.maps.clustering import find_clusters, lay_out
from screenroom.core.discovery.maps.points import points_of
from screenroom.core.discovery.settings import Clustering, Embedding

PEERS = Path(__file__).parent / ".peers"
sys.path.append(str(PEERS))

LAYERS = ["compartment", "cellcycle_phase", "fit_invitro_hff"]
FEATURES = ["rna1*", "rna2*", "rna5*", "rpf*", "stress_*", "invivo_*", "cellcycle19092*", "codon_*", "length"]


def toxoplasma() -> tuple[pd.DataFrame, np.ndarray]:
    """The layers, and the clusters of a default map."""
    nodes = pd.read_parquet(PEERS / "starplast/data/nodes.parquet")
    points = points_of(nodes, matching(nodes.select_dtypes("number"), FEATURES))
    return nodes[["gene_id", *LAYERS]], find_clusters(lay_out(Embedding(), points), Clustering())


def analyse(tool: ModuleType, nodes: pd.DataFrame, labels: np.ndarray) -> None:
    tool.guilt(nodes, labels, "compartment")
    tool.guilt(nodes, labels, "fit_invitro_hff")
    tool.disagreement(nodes, labels, "compartment", "fit_invitro_hff")
    tool.conjunction(nodes, labels, "compartment", "cellcycle_phase")
    tool.explains_fragmentation(nodes, labels, "compartment", "cellcycle_phase")


def measure() -> list[tuple[str, float, float]]:
    starplast = import_module("starplast.discovery")
    nodes, labels = toxoplasma()
    peer, ours = (
        min(repeat(partial(analyse, tool, nodes, labels), number=1, repeat=3))
        for tool in (starplast, discovery)
    )
    return [("Guilt, disagreement, conjunction and fragmentation on the Toxoplasma table", peer, ours)]


if __name__ == "__main__":
    for name, peer, ours in measure():
        print(f"{name}: starplast {peer:.2f} s, Screenroom {ours:.3f} s, {peer / ours:.0f}x")
