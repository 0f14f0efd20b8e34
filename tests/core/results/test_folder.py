import errno
import json
from pathlib import Path

import pandas as pd
import pytest

from screenroom.core.errors import InputError
from screenroom.core.results.folder import claimed, write_results

RECORD = {"command": "screenroom assign"}


def run(out, number, *names, inputs=()):
    files = {
        name: pd.DataFrame({"run": [number]}) if name.endswith(".csv") else b"%d" % number for name in names
    }
    with claimed(out):
        return write_results(out, files, RECORD, inputs)


def contents(out):
    return {path.name: path.read_bytes() for path in out.iterdir()}


def test_a_run_replaces_all_of_an_earlier_one_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run(tmp_path, 1, "genes.csv", "maps.csv", "report.html")
    run(tmp_path, 2, "genes.csv")
    assert contents(tmp_path).keys() == {"notes.txt", "genes.csv", "settings.json"}
    assert (tmp_path / "genes.csv").read_text() == "run\n2\n"


@pytest.mark.parametrize("name", ["genes.csv", "settings.json"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_users_own_or_edited_file_is_never_overwritten(tmp_path, name, after_a_run):
    if after_a_run:
        run(tmp_path, 1, "genes.csv")
    (tmp_path / name).write_text("{}")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        run(tmp_path, 2, "genes.csv")
    assert contents(tmp_path) == before


def test_results_of_the_first_release_are_replaced(tmp_path):
    for name in ("genes.csv", "report.html"):
        (tmp_path / name).write_text("old")
    (tmp_path / "settings.json").write_text(json.dumps({"version": "0.1.0", **RECORD}))
    run(tmp_path, 2, "genes.csv")
    assert contents(tmp_path).keys() == {"genes.csv", "settings.json"}


def test_a_saved_reference_can_be_the_next_runs_input_and_be_replaced_later(tmp_path):
    run(tmp_path, 1, "reference.parquet")
    run(tmp_path, 2, "reference.parquet", inputs=[tmp_path / "reference.parquet"])
    assert (tmp_path / "reference.parquet").read_text() == "1"
    run(tmp_path, 3, "reference.parquet")
    assert (tmp_path / "reference.parquet").read_text() == "3"


def test_a_second_run_is_refused_while_the_first_has_the_folder(tmp_path):
    with claimed(tmp_path):
        with pytest.raises(InputError, match="Another run"):
            run(tmp_path, 2, "genes.csv")
        write_results(tmp_path, {"first": b"1"}, RECORD)
    assert contents(tmp_path).keys() == {"first", "settings.json"}


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"), claimed(tmp_path / "file" / "out"):
        pytest.fail("the work started")


def test_a_run_that_stops_leaves_no_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), claimed(tmp_path / "new" / "out"):
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}


def test_a_file_that_is_open_on_windows_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    run(tmp_path, 1, "cells.csv", "genes.csv", "wells.csv")
    before, replace = contents(tmp_path), Path.replace

    def unless_open(source, target):
        if source == tmp_path / "genes.csv":
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unless_open)
    with pytest.raises(InputError, match=r"genes\.csv cannot be replaced"):
        run(tmp_path, 2, "cells.csv", "genes.csv", "wells.csv")
    assert contents(tmp_path) == before
