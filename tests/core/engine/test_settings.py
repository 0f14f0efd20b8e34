from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from screenroom.core.engine.settings import Settings, changed, setting
from screenroom.core.engine.tasks import compute, task
from screenroom.core.errors import InputError
from screenroom.core.numerics.statistics import benjamini_hochberg


@dataclass(frozen=True)
class Sample(Settings):
    cut: float = setting(0.5, "Cut", low=0, high=1)
    count: int | None = setting(None, "Count", low=1)
    mutual: bool = setting(True, "Mutual")
    method: str = setting("a", "Method", choices={"a": "A", "b": "B"})
    layers: tuple[str, ...] = setting((), "Layers")


def test_text_from_an_address_gives_the_same_settings_as_values():
    state = {"cut": "0.25", "count": "7", "mutual": "false", "layers": '["x, y", "z"]', "other": "ignored"}
    parsed = Sample.from_state(state)
    assert parsed == Sample(cut=0.25, count=7, mutual=False, layers=("x, y", "z"))
    assert changed(parsed) == {"cut": 0.25, "count": 7, "mutual": False, "layers": ("x, y", "z")}


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"cut": 2}, "cut must be at most 1"),
        ({"cut": "nan"}, "cut must be a number"),
        ({"count": "1.5"}, "count must be a whole number"),
        ({"mutual": "perhaps"}, "mutual must be true or false"),
        ({"method": "c"}, "method must be one of a, b"),
        ({"layers": '["x'}, "layers must be a list"),
    ],
)
def test_a_bad_setting_is_named(state, message):
    with pytest.raises(InputError, match=message):
        Sample.from_state(state)


def test_a_stage_is_named_by_all_that_goes_into_it():
    def key(size, cut):
        return task("Outer", max, task("Inner", range, size), default=Sample(cut=cut)).key

    assert key(3, 1) == key(3, "1.0")
    assert len({key(3, 1), key(4, 1), key(3, 0.5)}) == 3
    assert compute(task("Outer", max, task("Inner", range, 3)), {}) == 2


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.integers(0, 20))
def test_q_values_match_scipy_on_the_whole_family(p, unreported):
    expected = false_discovery_control(p + [1.0] * unreported)[: len(p)]
    found = benjamini_hochberg([*p, np.nan], tests=len(p) + unreported)
    np.testing.assert_allclose(found, [*expected, np.nan])
