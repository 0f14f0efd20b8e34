"""The input's own rows, with what the screen says of each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.repertoire.scale.ranking import Cut, Ranking


def scored_rows(samples: Sequence[Sample], ranking: Ranking, cut: Cut, more: pd.DataFrame) -> pd.DataFrame:
    """Every input row, then its scores, then `more` columns."""
    scores = ranking.by_row("score")
    ours = {
        "sequence": pd.concat([each.sequences for each in samples], ignore_index=True),
        "score": scores,
        "p": ranking.by_row("p"),
        "q": ranking.by_row("q"),
        "flagged": scores > cut.threshold,
        "reason": pd.api.types.union_categoricals([each.reasons for each in samples]),
    }
    return _beside(input_rows(samples), ours | dict(more.items()))


def input_rows(samples: Sequence[Sample], kept: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
    """The rows as they were written, or those `kept` of each; with their sample if there are several."""
    parts, names = kept or [each.rows for each in samples], [each.name for each in samples]
    rows = pd.concat(parts, ignore_index=True)
    if len(samples) == 1:
        return rows
    return _beside(rows, {"sample": pd.Categorical(names, names).repeat(list(map(len, parts)))})


def _beside(rows: pd.DataFrame, ours: dict[str, object]) -> pd.DataFrame:
    """An input column that has one of our names is kept as `input_name`, unless it says the same."""
    added = pd.DataFrame(ours, copy=False)
    for name in rows.columns.intersection(added.columns):
        if rows[name].astype("str").equals(added[name].astype("str")):
            rows = rows.drop(columns=name)
            continue
        other = f"input_{name}"
        while other in rows:
            other = f"input_{other}"
        rows = rows.rename(columns={name: other})
    return pd.concat([rows, added], axis=1)


def changed_flags(before: Ranking, before_cut: Cut, now: Ranking, now_cut: Cut) -> pd.DataFrame:
    """Sequences of one data set that only one of two screens flags."""
    earlier: np.ndarray
    if before.table is now.table:
        places = earlier = np.arange(*sorted((before_cut.flagged, now_cut.flagged)))
    else:
        was = np.empty(len(now.table) + 1, np.int32)  # rows that were set aside land on the spare last place
        was[np.concatenate(now.of_row)] = np.concatenate(before.of_row)
        places = np.flatnonzero(
            (was[:-1] < before_cut.flagged) != (np.arange(len(now.table)) < now_cut.flagged)
        )
        earlier = was[places]
    table = now.table.iloc[places][["sequence", "sample", "count", "score", "p", "q"]].reset_index(drop=True)
    table.insert(0, "change", pd.Categorical.from_codes((places >= now_cut.flagged) * 1, ["gained", "lost"]))
    return table.assign(pinned_score=before.table["score"].to_numpy()[earlier])
