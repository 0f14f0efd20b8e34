from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from screenroom.core.errors import InputError
from screenroom.core.guides import shares_from_reads, simulate_screen
from screenroom.core.guides.simulate import CARRIED_OVER, Troubles


def simulated(controls=False, genes=30, guides_per_well=3, **troubles):
    design = {"controls": controls, "genes": genes, "guides_per_well": guides_per_well}
    return simulate_screen(**design, features=0, hits=1, cells_per_well=4, troubles=Troubles(**troubles))


def left_out(shares):
    return shares.by_guide.query("left_out").guide.tolist()


def with_more_reads(screen, wells, guide, part):
    totals = screen.reads.groupby("well")["count"].sum()[wells]
    more = pd.DataFrame({"well": wells, "guide": guide, "count": part * totals.to_numpy()})
    return replace(screen, reads=pd.concat([screen.reads, more]))


def test_carry_over_is_left_out_unless_kept():
    screen = simulated(carry_over=0.2)
    shares = shares_from_reads(screen)
    assert left_out(shares) == [CARRIED_OVER]
    assert CARRIED_OVER not in shares.guides
    assert shares.background.mean() == pytest.approx(0.2, abs=0.02)
    kept = shares_from_reads(screen, keep_guide=[CARRIED_OVER])
    assert not left_out(kept)
    assert kept.of_guides(kept.guides == CARRIED_OVER).mean() == pytest.approx(0.2, abs=0.02)


def test_a_guide_or_gene_is_excluded_by_name():
    screen = simulated()
    assert left_out(shares_from_reads(screen, exclude_guide=["GENE03", "GENE04_2"])) == [
        "GENE03_1",
        "GENE03_2",
        "GENE04_2",
    ]
    with pytest.raises(InputError, match="no guide or gene 'GENE99'"):
        shares_from_reads(screen, exclude_guide=["GENE99"])
    with pytest.raises(InputError, match="both"):
        shares_from_reads(screen, exclude_guide=["GENE03"], keep_guide=["GENE03_1"])


def test_carry_over_on_one_plate_leaves_the_guide_on_the_others():
    screen = simulated()
    plate = screen.layout.plate == "plate2"
    before = shares_from_reads(screen)
    after = shares_from_reads(with_more_reads(screen, screen.layout.index[plate], "GENE05_1", 0.3))
    was, now = (each.of_guides(each.guides == "GENE05_1") for each in (before, after))
    assert now[~plate] == pytest.approx(was[~plate])
    assert np.count_nonzero(now[plate]) <= 1


def test_a_control_that_is_carried_over_stays_in_its_own_wells():
    screen = simulated(controls=True)
    shares = shares_from_reads(with_more_reads(screen, screen.layout.index, "NTC_1", 0.1))
    assert left_out(shares) == ["NTC_1"]
    assert ((shares.of_guides(shares.guides == "NTC_1") > 0) == (screen.layout.column == 1)).all()


@pytest.mark.parametrize(("genes", "per_well"), [(1, 2), (2, 4), (2, 3), (3, 5), (12, 8), (8, 3)])
@pytest.mark.parametrize("controls", [False, True])
def test_a_small_library_is_not_background(genes, per_well, controls):
    shares = shares_from_reads(simulated(controls, genes, per_well))
    assert not left_out(shares)
    assert shares.background.mean() < 0.03


def test_only_blanks_clear_the_reads_under_the_cut():
    screen = simulated(background=0.3)
    assert np.median(shares_from_reads(screen).unlisted) > 0.25
    assert np.median(shares_from_reads(simulated(True, background=0.3)).unlisted) < 0.1

    # Wells without cells hold the background alone. Wells that were merely not imaged prove nothing.
    unimaged = screen.reads[screen.reads.well.isin(screen.layout.index[:12])]
    empty = unimaged[unimaged["count"] < 0.02 * unimaged.groupby("well")["count"].transform("sum")]
    assert np.median(shares_from_reads(replace(screen, empty_reads=empty)).unlisted) < 0.12
    assert np.median(shares_from_reads(replace(screen, empty_reads=unimaged)).unlisted) > 0.25


@pytest.mark.parametrize(("troubles", "in_cells"), [({"background": 0.5}, False), ({"rare": 0.4}, True)])
def test_bounded_scores_tell_whether_reads_under_the_cut_are_in_cells(troubles, in_cells):
    screen = simulate_screen(genes=60, features=0, controls=False, troubles=Troubles(**troubles))
    unscored = shares_from_reads(replace(screen, scores=screen.scores * np.nan))
    scored = shares_from_reads(replace(screen, scores=1.0 * (screen.truth == "GENE01_1")))
    part = np.median(scored.unlisted) / np.median(unscored.unlisted)
    assert part == 1 if in_cells else part < 0.6


def test_a_higher_cut_leaves_the_remaining_guides_their_share_of_the_cells():
    screen = simulate_screen(genes=60, guides_per_well=6, features=0, troubles=Troubles(background=0.4))
    usual, higher = (shares_from_reads(screen, cut) for cut in (0.02, 0.1))
    leading = [each.matrix.max(axis=1).toarray() * (1 - each.unlisted) for each in (usual, higher)]
    assert leading[1][leading[1] > 0] == pytest.approx(leading[0][leading[1] > 0])
