from contextlib import closing
from io import BytesIO
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest
from dashboard import Visitor, words_of

from screenroom.components.repertoire.rates import sample_axis
from screenroom.components.shared.report import static_html
from screenroom.core.errors import InputError
from screenroom.core.repertoire import outputs as pipeline
from screenroom.core.repertoire.simulate import ALPHA, BETA, recombine
from screenroom.core.workspace.workspace import Workspace

KNOWN = recombine(BETA, 900, seed=7)


@pytest.fixture
def workspace(tmp_path):
    with closing(Workspace(tmp_path)) as empty:
        yield empty


def received(workspace, name, lines):
    return workspace.folders.receive(
        name, BytesIO(lines if isinstance(lines, bytes) else "\n".join(lines).encode())
    )


def opened(workspace, **files):
    places = {role: [received(workspace, f"{role}.txt", lines)] for role, lines in files.items()}
    return Visitor(workspace, "repertoire", data=workspace.datasets.open("repertoire", places).id)


def shown(visitor, panel):
    return words_of(static_html(visitor.content(panel).content))


def subject(visitor):
    return visitor.page.subject(visitor.run)


def test_with_one_donor_in_view_everything_describes_its_rows(workspace):
    visitor = Visitor(workspace, "repertoire", sample="donor D")
    summary, report = pipeline.summary(visitor.run), words_of(visitor.report())
    rows, cleaned = (
        pd.read_csv(BytesIO(visitor.download("rows", name)[1])) for name in ("scores.csv", "cleaned.csv")
    )
    flagged, strays = rows["sequence"][rows["flagged"]].nunique(), (rows["artefact"] == "contaminant").sum()
    assert len(visitor.content("flagged").content.rows) == flagged
    assert len(visitor.content("contaminants").content.rows) == strays > 0
    assert (
        len(cleaned)
        == rows["artefact"].isna().sum()
        == visitor.content("cleaned").content.rows["clones_after"].item()
    )
    assert f"Flagged {flagged} " in shown(visitor, "headline")
    assert summary["Samples"] == "donor D only"
    for words in (
        f"Flagged {flagged} (",
        f"Contaminants {strays} clones",
        f"flagged: {flagged} of",
        "donor B → donor D",
    ):
        assert words in report
    assert "donor C" not in report.partition("Reads that strayed")[0]


def test_pin_compares_the_artefacts_too(workspace):
    visitor = Visitor(workspace, "repertoire")
    visitor.act("pin")
    strip = shown(visitor.change(artefact_probability=0.99), "comparison")
    assert "errors lost" in strip
    assert "Sequencing errors" in strip


def test_a_selection_stays_with_its_tab_and_its_sample(workspace):
    visitor = Visitor(workspace, "repertoire", sample="donor C")
    table = pipeline.in_view(visitor.run)
    sequence, top = table["sequence"].iloc[5], table["score"].iloc[0]
    visitor.change(sequence=sequence, pasted="CASSLGQGYEQYF", pasted_sequence="CASSLGQGYEQYF")
    assert subject(visitor).key == sequence
    assert subject(visitor.change(tab="paste")).key == "CASSLGQGYEQYF"
    assert subject(visitor.change(tab="errors")) is None
    assert subject(visitor.change(tab="flags", sample="donor A")) is None
    visitor.change(sample="donor C", sequence="CASS*F")
    assert f"{top:.2f}" in visitor.content("explanation").title
    assert visitor.content("point-explanation").content is None


def test_an_error_opens_its_cloud_and_a_square_its_pair(workspace):
    visitor = Visitor(workspace, "repertoire", tab="errors")
    error = visitor.content("errors").content.rows.iloc[0]
    cloud = visitor.change(clone=error["key"]).content("cloud")
    assert f"count of {error['parent_count']:,.0f}" in cloud.caption
    assert [each[0] for each in cloud.content.data[-1].customdata] == [error["key"]]
    assert subject(visitor).evidence.startswith("error, probability")

    assert "came from donor B" in visitor.change(tab="contamination").content("pair").caption
    assert subject(visitor) is None
    visitor.change(pair=visitor.content("matrix").content.data[0].customdata[0][4])
    assert "in proportion" in visitor.content("pair").caption == subject(visitor).evidence
    stray = visitor.content("contaminants").content.rows.iloc[0]
    plotted = visitor.change(clone=stray["key"]).content("pair").content.data[2].customdata[:, 0].sum()
    assert plotted == len(visitor.content("contaminants").content.rows)


def test_the_readers_warnings_reach_the_page_and_no_rate_is_shown(workspace):
    visitor = opened(workspace, query=recombine(ALPHA, 200, seed=1), reference=KNOWN)
    assert "end unlike those of the reference" in shown(visitor, "cautions")
    assert "False-positive rate – the reference does not fit" in shown(visitor, "headline")
    assert "cannot be judged in query: no counts" in shown(visitor, "error-notes")
    assert "up to" not in words_of(visitor.report())


@pytest.mark.parametrize("role", ["reference", "clean", "calibration"])
def test_a_wrong_file_is_refused_and_not_listed(workspace, role):
    visitor = opened(workspace, query=KNOWN[:300])
    with pytest.raises(InputError):
        visitor.act(
            "load", role, files=(received(workspace, "genes.csv", ["gene,value", "TP53,1", "MYC,2"]),)
        )
    assert len(workspace.datasets.listed()) == 1


def test_a_loaded_reference_brings_its_model(workspace):
    first = opened(workspace, query=KNOWN[600:], reference=KNOWN[:600]).change(smoothing=8)
    saved = {name: received(workspace, *first.download(name)) for name in ("reference", "calibration")}
    second = opened(workspace, query=KNOWN[600:]).change(model="published")
    for role, place in saved.items():
        address = second.act("load", role, files=(place,)).go
        second = Visitor(workspace, "repertoire", **dict(parse_qsl(urlsplit(address).query)))
        assert pipeline.ranking(second.run).table.equals(pipeline.ranking(first.run).table)


def test_every_sample_keeps_a_label_of_its_own():
    labels = sample_axis(f"2024_cohort_blood_patient_{number}" for number in range(8))["ticktext"]
    assert len(set(labels)) == 8
