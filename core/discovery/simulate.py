"""A made-up parasite genome, with gene modules to be found and many genes that nobody has labelled."""

import numpy as np
import pandas as pd

from screenroom.core.readers.data import GeneTable

# Compartment: its broader group, and how common it is.
COMPARTMENTS = {
    "nucleus": ("nucleus", 22),
    "cytosol": ("cytoplasm", 18),
    "mitochondrion": ("organelle", 12),
    "ER": ("secretory", 10),
    "plasma membrane": ("surface", 9),
    "dense granules": ("secretory", 8),
    "apicoplast": ("organelle", 6),
    "rhoptries": ("secretory", 5),
    "ribosome": ("cytoplasm", 5),
    "micronemes": ("secretory", 5),
}
PHASES = ("G1", "S", "M", "C")
EXPERIMENTS = {"rna_stage": 12, "rna_stress": 8, "ribo_profile": 8, "protein_level": 8}
PRODUCTS = ("conserved protein", "kinase", "transporter", "protease", "RNA-binding protein", "chaperone")
PROGRAMMES = 5
GENES_PER_MODULE = 75
IN_MODULES = 0.7


def example() -> GeneTable:
    return simulate_genes()


def simulate_genes(genes: int = 2400, *, seed: int = 0) -> GeneTable:
    """Most modules favour a compartment. Some also share a phase or a fitness, and some split on fitness."""
    rng = np.random.default_rng(seed)
    modules = max(genes // GENES_PER_MODULE, 4)
    sizes = rng.uniform(0.5, 1.5, modules)
    module = rng.choice(modules, genes, p=sizes / sizes.sum())
    inside = rng.random(genes) < IN_MODULES
    role = module % 8

    activity = rng.normal(size=(modules, PROGRAMMES))[module] + rng.normal(0, 0.27, (genes, PROGRAMMES))
    activity[~inside] = rng.normal(0, 0.9, ((~inside).sum(), PROGRAMMES))
    activity *= np.linspace(1.6, 0.8, PROGRAMMES)
    features: dict[str, np.ndarray] = {}
    for experiment, columns in EXPERIMENTS.items():
        values = activity @ rng.normal(0, 0.35, (PROGRAMMES, columns)) + rng.normal(0, 0.15, (genes, columns))
        values[rng.random(values.shape) < 0.005] = np.nan
        features |= {f"{experiment}_{n + 1:02}": values[:, n].round(3) for n in range(columns)}

    names, weights = np.array(list(COMPARTMENTS)), np.array([each[1] for each in COMPARTMENTS.values()])
    compartment = rng.choice(names, genes, p=weights / weights.sum())
    follows = inside & (role != 7) & (rng.random(genes) < np.where(role < 2, 0.9, 0.45 + role / 20))
    compartment[follows] = names[(module[follows] * 3 + module[follows] // 10) % len(names)]
    phase = rng.choice(PHASES, genes)
    timed = follows & np.isin(role, (2, 4, 6)) & (rng.random(genes) < 0.9)
    phase[timed] = rng.choice(PHASES, modules)[module[timed]]
    fitness = rng.normal(-1, 1.3, genes)
    shifted, split = inside & np.isin(role, (3, 7)), inside & (role == 0)
    fitness[shifted] = rng.normal(np.where(role[shifted] == 3, -3, 0.5), 0.8)
    fitness[split] = rng.normal(rng.choice([-4.2, 1.0], split.sum()), 0.45)

    located = pd.Series(compartment).where(rng.random(genes) < 0.55)
    table = {
        "gene_id": [f"SIM_{200_000 + 10 * n}" for n in range(genes)],
        "product": [f"{name} {n % 97 + 1}" for n, name in enumerate(rng.choice(PRODUCTS, genes))],
        "compartment": located.fillna("unassigned"),
        "compartment_group": located.map({name: each[0] for name, each in COMPARTMENTS.items()}),
        "cell_cycle_phase": pd.Series(phase).where(rng.random(genes) < 0.7),
        "fitness": pd.Series(fitness.round(2)).where(rng.random(genes) < 0.8),
    }
    return GeneTable(pd.DataFrame(table | features), tuple(features))
