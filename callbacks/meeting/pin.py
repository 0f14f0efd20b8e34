"""Pin and compare. The pinned settings travel in the address, so each browser has its own."""

import json
from typing import Any

import pandas as pd

from screenroom.callbacks.framework.page_run import PageRun
from screenroom.components.shared import review as shown
from screenroom.components.shared.page import Outcome, Press
from screenroom.components.shared.tables import Table
from screenroom.core.analyses import ANALYSES
from screenroom.core.engine.settings import describe
from screenroom.core.errors import InputError
from screenroom.core.workspace.reviews.reproduce import all_settings


def pin(run: PageRun, _: Press) -> Outcome:
    names = all_settings(run.page, run.state)
    return Outcome(change={"pin": json.dumps({k: v for k, v in run.state.items() if k in names})})


def _pinned(run: PageRun) -> PageRun | None:
    if not run.text("pin"):
        return None
    try:
        return run.under({**json.loads(run.text("pin")), "data": run.text("data")})
    except (ValueError, TypeError):
        raise InputError("The pinned settings in this address are damaged. Pin again.") from None


def comparison(run: PageRun) -> Any:
    pinned = _pinned(run)
    if pinned is None:
        return None
    pipeline = ANALYSES[run.page].pipeline
    differences, way_back = [], {}
    for group in pipeline.COMMAND_SETTINGS:
        before, now = pinned.settings(group), run.settings(group)
        for each in describe(group):
            if (was := getattr(before, each.name)) != (value := getattr(now, each.name)):
                differences.append(f"{each.label}: {shown.setting_value(was)} → {shown.setting_value(value)}")
                way_back[each.name] = was
    counts = {"gained": 0, "lost": 0}
    if differences:
        found = pipeline.changes(pinned, run)["change"].value_counts(sort=False)
        counts |= {str(change): int(count) for change, count in found.items() if count}
    return shown.comparison(counts, differences, way_back)


def changes(run: PageRun) -> Table:
    pinned = _pinned(run)
    if pinned is None:
        return Table(pd.DataFrame(), empty="Nothing is pinned. Press Pin, then move a control.")
    rows = ANALYSES[run.page].pipeline.changes(pinned, run)
    wide = [name for name in ("finding", "sentence") if name in rows]
    return Table(rows, wide=wide, empty="Nothing differs from the pinned settings.")
