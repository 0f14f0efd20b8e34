"""Simulated pooled screens, with each cell's true guide."""

import numpy as np
import pandas as pd

from screenroom.core.readers.data import Reading, Screen

OBJECTS = ("cell", "nucleus", "pathogen", "cytoplasm")
MEASURES = ("area", "mean_intensity", "eccentricity", "solidity", "contrast", "perimeter")
NEGATIVE_CONTROL = "NTC"
STRAY_GUIDES = 12


def example() -> Screen:
    """Four 96-well plates, with a negative and a positive control column on each."""
    return simulate_screen(plates=4, cells_per_well=26, genes=40, guides_per_well=4, phenotypes=10, seed=1)


def simulate_screen(
    *,
    plates: int = 3,
    rows: int = 8,
    columns: int = 12,
    cells_per_well: int = 36,
    genes: int = 16,
    guides_per_gene: int = 2,
    guides_per_well: int = 3,
    features: int = 12,
    phenotypes: int = 8,
    hits: int = 4,
    effect: float = 5.0,
    penetrance: float = 0.9,
    controls: bool = True,
    seed: int = 0,
) -> Screen:
    """A screen whose first `phenotypes` genes change how cells look, the first `hits` of them the score too.

    Genes are named GENE01, GENE02 and so on; every fourth hit lowers the score. `effect` is a phenotype's
    length in standard deviations, shown by the part `penetrance` of its cells. With `controls`, column 1
    holds a guide without effect and column 2 the first hit's first guide.
    """
    rng = np.random.default_rng(seed)
    layout = _layout(plates, rows, columns)
    gene_names = [f"GENE{gene + 1:0{max(2, len(str(genes)))}d}" for gene in range(genes)]
    gene_of = {f"{gene}_{each + 1}": gene for gene in gene_names for each in range(guides_per_gene)}
    library = len(gene_of)
    gene_of[f"{NEGATIVE_CONTROL}_1"] = NEGATIVE_CONTROL
    names = pd.Index(list(gene_of))

    present = np.array([rng.choice(library, guides_per_well, replace=False) for _ in layout.index])
    shares = rng.dirichlet(np.full(guides_per_well, 2.0), len(layout))
    if controls:
        present[layout["column"] == 1], present[layout["column"] == 2] = library, 0
    sizes = 1 + rng.poisson(rng.gamma(8, (cells_per_well - 1) / 8, len(layout)))
    well = np.repeat(np.arange(len(layout)), sizes)
    guide = present[well, (rng.random(len(well))[:, None] > shares.cumsum(axis=1)[well, :-1]).sum(axis=1)]
    gene = guide // guides_per_gene

    strength = rng.uniform(0.8, 1.1, library + 1)[guide] * (rng.random(len(well)) < penetrance)
    looks = rng.normal(size=(genes + 1, features))
    looks = effect * looks / np.linalg.norm(looks, axis=1, keepdims=True)
    looks[min(phenotypes, genes) :] = 0
    push = np.zeros(genes + 1)
    push[:hits] = np.resize([3.2, 2.6, 2.0, -2.6], hits)
    plate = well // (rows * columns)
    logit = push[gene] * strength + rng.normal(-1, 0.15, plates)[plate] + rng.normal(0, 0.8, len(well))

    cells = pd.DataFrame(
        {
            "plateID": pd.Categorical(layout["plate"])[well],
            "rowID": pd.Categorical("r" + layout["row"].astype(str))[well],
            "columnID": pd.Categorical("c" + layout["column"].astype(str))[well],
            "object_label": np.arange(len(well)) - (sizes.cumsum() - sizes)[well] + 1,
        }
    )
    return Screen(
        cells=cells,
        identifiers=tuple(cells.columns),
        features=_measure(looks.astype(np.float32)[gene] * strength[:, None].astype(np.float32), plate, rng),
        feature_names=tuple(_feature_name(index) for index in range(features)),
        scores=1 / (1 + np.exp(-logit - rng.normal(0, 0.1, len(layout))[well])),
        wells=pd.Categorical.from_codes(well, layout.index),
        layout=layout,
        reads=_sequence(present, shares, layout.index, names, rng),
        genes=gene_of,
        truth=pd.Categorical.from_codes(guide, names),
        reading=Reading(notes=("Simulated: no real cells or reads.",)),
    )


def _layout(plates: int, rows: int, columns: int) -> pd.DataFrame:
    positions = [[f"plate{plate + 1}" for plate in range(plates)], range(1, rows + 1), range(1, columns + 1)]
    layout = pd.MultiIndex.from_product(positions, names=["plate", "row", "column"]).to_frame(index=False)
    layout.index = pd.Index([f"{p}_r{r}_c{c}" for p, r, c in layout.itertuples(index=False)], name="well")
    return layout


def _feature_name(index: int) -> str:
    rest, body = divmod(index, len(OBJECTS))
    channel, measure = divmod(rest, len(MEASURES))
    return f"{OBJECTS[body]}_{f'channel_{channel}_' if channel else ''}{MEASURES[measure]}"


def _measure(signal: np.ndarray, plate: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What a microscope makes of it: noise that features share, plate shifts, skew, units and a few gaps."""
    cells, features = signal.shape
    signal += rng.standard_normal(signal.shape, np.float32)
    signal += rng.standard_normal((cells, 1), np.float32) * (0.6 * rng.random(features, np.float32))
    signal += rng.normal(0, 0.2, (plate.max() + 1, features)).astype(np.float32)[plate]
    values = np.exp(0.15 * signal, out=signal)
    values *= 10 ** rng.uniform(0, 3, features)
    values.flat[rng.integers(values.size or 1, size=values.size // 1000)] = np.nan
    return values


def _sequence(
    present: np.ndarray, shares: np.ndarray, wells: pd.Index, names: pd.Index, rng: np.random.Generator
) -> pd.DataFrame:
    """Reads with uneven amplification, and a few from guides that are not in the well."""
    stray = (len(wells), STRAY_GUIDES)
    guides = np.hstack([present, rng.integers(len(names), size=stray)])
    amounts = np.hstack([shares * rng.lognormal(0, 0.15, shares.shape), rng.exponential(0.002, stray)])
    counts = rng.poisson(amounts * rng.lognormal(np.log(20_000), 0.4, (len(wells), 1)))
    reads = pd.DataFrame(
        {"well": wells.repeat(guides.shape[1]), "guide": names[guides.ravel()], "count": counts.ravel()}
    )
    return reads[reads["count"] > 0].groupby(["well", "guide"], as_index=False, sort=False).sum()
