"""Groups, maps and adequacy, on nuclei that are placed by hand."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fclusterdata

from tools.testing.slides import placed_scan
from xcyt.nuclei.nucleus import CellType


def sheet(x, y, count, *, step=40):
    return np.column_stack(np.divmod(np.arange(count), int(count**0.5))) * step + np.array([x, y])


def benign(rng, sheets=100):
    centres = np.vstack(
        [sheet(500 + 600 * (n % 10), 500 + 600 * (n // 10), 36) for n in range(sheets)]
    )
    return centres, 30 * rng.lognormal(0, 0.09, len(centres))


def test_adequacy_counts_whole_clusters_and_single_cells():
    parts = [
        sheet(100, 100, 9),
        sheet(1000, 100, 10),
        sheet(100, 1000, 400),
        sheet(3000, 100, 4, step=200),
    ]
    centres = np.vstack([*parts, sheet(3000, 3000, 16)])
    types = [CellType.EPITHELIAL] * 423 + [CellType.INFLAMMATORY] * 16
    scan = placed_scan(centres, 30, types)
    assert scan.adequacy.large_groups == 2
    assert scan.adequacy.single_share == pytest.approx(4 / 423)
    assert scan.by_type == {CellType.EPITHELIAL: 423, CellType.INFLAMMATORY: 16}
    assert scan.maps.cellularity.sum() == 439
    assert scan.maps.cellularity[0, 0] == 9
    assert np.isnan(scan.maps.atypia[3000 // 256, 3000 // 256])


@pytest.mark.parametrize("seed", range(5))
def test_groups_divide_the_clusters_that_single_linkage_gives(seed):
    centres = np.random.default_rng(seed).uniform(20, 1500 + 300 * seed, (1000, 2))
    scan = placed_scan(centres, 30)
    clusters = fclusterdata(centres, 60, "distance")
    assert scan.adequacy.large_groups == (np.bincount(clusters) >= 10).sum()
    assert sorted(np.concatenate([group.members for group in scan.groups])) == list(range(1000))
    for group in scan.groups:
        assert len(set(clusters[group.members])) == 1
        assert len(group.members) <= 48
        assert set(group.members) <= set(scan.nuclei.inside(group.region))
        assert max(group.region.width, group.region.height) <= 30 * 30
        assert set(scan.groups.ranks[group.members]) == {group.rank}


@pytest.mark.parametrize("place", [(8000, 8000), (540, 540)], ids=["alone", "in a sheet"])
def test_one_atypical_cell_is_not_lost(place):
    centres, diameters = benign(np.random.default_rng(0))
    scan = placed_scan(np.vstack([centres, place]), np.append(diameters, 50))
    assert len(centres) in scan.groups[0].members
    column, row = np.array(place) // scan.maps.square_px
    assert scan.maps.atypia[row, column] == np.nanmax(scan.maps.atypia)


def test_a_group_that_is_somewhat_atypical_outranks_strange_single_outlines():
    centres, diameters = benign(np.random.default_rng(1))
    strange, cancer = sheet(7000, 500, 9, step=400), sheet(8000, 8000, 20, step=50)
    scan = placed_scan(np.vstack([centres, strange, cancer]), np.r_[diameters, [55] * 9, [41] * 20])
    assert [len(group.members) for group in scan.groups[:10]] == [20] + [1] * 9
    assert list(scan.groups.scores) == sorted(scan.groups.scores, reverse=True)


def test_the_result_is_light_and_cannot_be_changed():
    nuclei = placed_scan(sheet(50, 50, 1000), 30).nuclei
    assert sum(column.nbytes for column in nuclei.columns().values()) < 260 * len(nuclei)
    with pytest.raises(ValueError, match="read-only"):
        nuclei.centres[0] = 0
