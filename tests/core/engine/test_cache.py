import errno
import os
import shutil

import numpy as np
import pandas as pd
import pytest

from screenroom.core.engine.cache import Cache


@pytest.fixture
def fresh(tmp_path):
    """Each call is the cache as another process would see it."""
    return lambda most_bytes=1e9, salt="salt": Cache(tmp_path / "cache", most_bytes, salt)


def test_results_come_back_whole_and_a_change_to_one_stays_private(fresh):
    table = pd.DataFrame({"gene": ["000000", None], "well": pd.Categorical(["A1", "B1"]), "x": [1.5, np.nan]})
    fresh()["key"] = (table, np.arange(5.0), np.empty((0, 3)))
    loaded, values, nothing = fresh()["key"]
    pd.testing.assert_frame_equal(loaded, table)
    values[0] = 99
    assert fresh()["key"][1].tolist() == [0, 1, 2, 3, 4]
    assert nothing.shape == (0, 3)


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_half_a_result_is_never_trusted(fresh, kept):
    fresh()["key"] = np.arange(1000)
    (path,) = fresh().folder.iterdir()
    os.truncate(path, int(path.stat().st_size * kept))
    with pytest.raises(KeyError):
        fresh()["key"]
    assert "key" not in fresh()


def test_a_full_disk_leaves_nothing_behind(fresh, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        fresh()["key"] = np.arange(1000)
    assert list(fresh().folder.iterdir()) == []


def test_the_least_recently_used_results_make_room(fresh):
    for age, key in enumerate("abc"):
        fresh()[key] = np.zeros(1000)
        os.utime(fresh()._path(key), (age, age))
    fresh()["a"]
    fresh(most_bytes=25_000)["d"] = np.zeros(1000)
    assert [key for key in "abcd" if key in fresh()] == ["a", "c", "d"]


def test_the_folder_can_be_deleted(fresh):
    cache = fresh()
    cache["old"] = 1
    shutil.rmtree(cache.folder)
    cache["new"] = 2
    assert ("old" in cache, cache["new"]) == (False, 2)


def test_results_of_another_user_or_version_are_not_loaded(fresh):
    fresh(salt="theirs")["key"] = 1
    assert "key" not in fresh(salt="ours")
