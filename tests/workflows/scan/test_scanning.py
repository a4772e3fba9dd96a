import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

import cv2
import numpy as np
import openslide
import pytest
import tifffile

import xcyt
from tools.smear import Debris, Microscope, Specimen, render
from tools.testing.slides import write_picture_slide
from xcyt.diagnosis.profile import Profile, calibrated
from xcyt.errors import InputError, PassedOverWarning
from xcyt.imaging.slide import Slide
from xcyt.nuclei.overlap import same_nucleus
from xcyt.workflows.scan import decode_scan, encode_scan, sample_fields, scan_slide
from xcyt.workflows.scan.glass import packed
from xcyt.workflows.scan.plan import plan_scan


def share_found(outlines, scan):
    found, _, overlaps = same_nucleus(outlines, list(scan.nuclei.outlines()))
    return len(set(found[overlaps > 0.5])) / len(outlines)


def scanned(folder, pixels, um_per_px=0.5, **options):
    return scan_slide(Slide(write_picture_slide(folder / "a.tif", pixels, um_per_px)), **options)


def test_every_nucleus_is_found_once_on_seams_as_elsewhere(smear):
    with ThreadPoolExecutor() as pool:
        plan = plan_scan(smear.slide, calibrated(smear.slide.whole(), None), pool)
    seams = {block.core.left for block in plan.blocks} - {0}
    across = [o for o in smear.outlines for at in seams if (o.min(0) < at)[o.max(0) > at].any()]
    assert len(across) >= 8
    assert share_found(across, smear.scan) == 1
    assert share_found(smear.outlines, smear.scan) > 0.98
    outlines = list(smear.scan.nuclei.outlines())
    assert not len(same_nucleus(outlines, outlines)[0])
    assert (~smear.scan.nuclei.doubtful).sum() < 1.02 * len(smear.outlines)


def test_a_nucleus_is_measured_as_it_is_in_a_field(smear):
    nuclei, field = smear.scan.nuclei, calibrated(smear.slide.whole(), None)
    table = xcyt.measure(field, nuclei.outlines(nuclei.counted))
    for column, name in enumerate(table.dtype.names[:4]):
        errors = nuclei.features[nuclei.counted, column] / table[name] - 1
        assert np.quantile(np.abs(errors), 0.95) < 0.03


def test_the_group_of_cancer_cells_is_first(smear):
    first = smear.scan.nuclei.centres[smear.scan.groups[0].members]
    assert (np.linalg.norm(first[:, None] - smear.cancer, axis=2).min(axis=0) < 5).sum() >= 15


def test_the_result_does_not_depend_on_the_cores_and_comes_in_parts(smear):
    parts, shares, threads = [], [], cv2.getNumThreads()
    scan = scan_slide(
        smear.slide, jobs=1, so_far=parts.append, progress=lambda *p: shares.append(p)
    )
    for name, column in scan.nuclei.columns().items():
        np.testing.assert_array_equal(column, getattr(smear.scan.nuclei, name))
    assert 0 < len(parts[0].nuclei) < len(scan.nuclei)
    assert (parts[0].complete, scan.complete) == (False, True)
    assert shares == sorted(shares)
    assert shares[-1][0] == shares[-1][1]
    assert cv2.getNumThreads() == threads


def test_raising_from_progress_cancels_and_leaves_no_thread(smear):
    def cancel(done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        scan_slide(smear.slide, progress=cancel)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("scan")]


def test_glass_is_not_read_at_full_resolution_but_a_lone_pale_cell_is(tmp_path, monkeypatch):
    alone = Specimen(
        width_um=96, height_um=96, nuclei=1, single=1, radius_um=5, debris=Debris(fluid=0)
    )
    cell, (outline,) = render(alone, Microscope(um_per_px=0.25, stain_depth=0.45), 6)
    pixels = np.full((5000, 5000, 3), cell[0, 0], np.uint8)
    pixels[3100:3484, 900:1284] = cell
    slide = Slide(write_picture_slide(tmp_path / "a.tif", pixels, 0.25))
    assert len(xcyt.detect(slide.field(slide.region(700, 2900, 640, 640)))) == 1
    fine, read = [], slide.read

    def counting(region, downsample=1):
        fine.append(region.width * region.height * (downsample == 1))
        return read(region, downsample)

    monkeypatch.setattr(slide, "read", counting)
    scan = scan_slide(slide)
    assert share_found([outline + np.array([900, 3100])], scan) == len(scan.nuclei) == 1
    assert sum(fine) < 0.1 * 5000**2


@pytest.mark.parametrize(("times", "um_per_px"), [(1, None), (4, 0.125), (4, None)])
def test_any_scale_or_none_gives_outlines_in_the_slides_pixels(smear, times, um_per_px, tmp_path):
    part = cv2.resize(smear.pixels[600:1100, 600:1100], None, fx=times, fy=times)
    inside = [(o - 600) * times for o in smear.outlines if (np.abs(o - 850) < 250).all()]
    scan = scanned(tmp_path, part, um_per_px)
    assert share_found(inside, scan) > 0.95
    assert bool(scan.cautions) == (um_per_px is None)
    unit = 0.31 / um_per_px if um_per_px else 1
    radii = scan.nuclei.features[:, 0] * unit / (scan.nuclei.diameters / 2)
    assert np.nanmedian(radii) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_a_slide_of_any_shape_has_its_nuclei_within_it(smear, seed, tmp_path):
    rng = np.random.default_rng(seed)
    height, width = np.exp(rng.uniform(1, 6.5, 2)).astype(int)
    part = smear.pixels[790:, 790:][:height, :width]
    scan = scanned(tmp_path, part, [None, 0.11, 0.25, 0.5][seed % 4])
    assert len(scan.nuclei.inside(scan.whole)) == len(scan.nuclei) == scan.maps.cellularity.sum()
    assert all(group.region.overlaps(scan.whole) for group in scan.groups)


@pytest.mark.parametrize("shape", [(1500, 1500), (3, 2000), (1, 1)])
def test_a_blank_slide_has_no_nuclei_and_cannot_be_a_case(shape, tmp_path):
    scan = scanned(tmp_path, np.full((*shape, 3), 240, np.uint8))
    assert (len(scan.nuclei), len(scan.groups), scan.adequacy.single_share) == (0, 0, None)
    assert scan.cautions == ["No nucleus was found on the slide."]
    with pytest.raises(InputError, match="no epithelial nucleus"):
        sample_fields(Slide(tmp_path / "a.tif"), scan)


def test_a_slide_that_is_dark_coarse_or_of_another_objective_is_refused(smear, tmp_path):
    with pytest.raises(InputError, match=r"a\.tif has a dark background"):
        scanned(tmp_path, 255 - smear.pixels)
    coarse = Slide(smear.slide.path)
    coarse.um_per_px = 2.5
    with pytest.raises(InputError, match="too coarse"):
        scan_slide(coarse)
    with pytest.raises(InputError, match=r"smear\.tif.*profile"):
        scan_slide(smear.slide, profile=Profile(name="40x", um_per_px=0.25), progress=pytest.fail)


def test_a_pen_mark_is_neither_nuclei_nor_atypical(smear, tmp_path):
    ink = np.zeros(smear.pixels.shape[:2], np.uint8)
    cv2.circle(ink, (300, 1500), 250, 255, 90)
    rng = np.random.default_rng(0)
    for x, y, radius in rng.integers((1100, 50, 4), (1850, 500, 22), (40, 3)).tolist():
        cv2.circle(ink, (x, y), radius, 255, -1)
    depth = cv2.GaussianBlur(ink, (0, 0), 2)[..., None] / 255
    scan = scanned(tmp_path, (smear.pixels * (1 - depth * (0.9, 0.75, 0.3))).astype(np.uint8))
    x, y = scan.nuclei.centres[scan.nuclei.counted].astype(int).T
    assert not ink[y, x].any()
    assert scan.groups[0].region.overlaps(replace(smear.scan.groups[0].region, slide="a.tif"))


@pytest.mark.parametrize("description", [None, "Aperio Image Library|MPP = 0.5"])
def test_a_damaged_tile_costs_only_itself_and_is_reported(smear, description, tmp_path):
    path = tmp_path / "a.tif"
    with tifffile.TiffWriter(path) as tiff:
        for step in (1, 4):
            tiff.write(
                cv2.resize(smear.pixels, None, fx=1 / step, fy=1 / step, interpolation=3),
                tile=(256, 256),
                compression="zlib",
                subfiletype=int(step > 1),
                description=description,
                metadata=None,
            )
    with tifffile.TiffFile(path) as tiff:
        offset = tiff.pages[0].dataoffsets[3 * 8 + 3]
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(64))
    with pytest.warns(PassedOverWarning, match="damaged"):
        scan = xcyt.scan(path, um_per_px=0.5)
    assert sum(each.width * each.height for each in scan.unread) <= 4 * 256**2
    assert any(each.x <= 900 < each.x + each.width and each.y <= 900 for each in scan.unread)
    clear = [each for each in smear.outlines if np.abs(each - 896).max(axis=1).min() > 300]
    assert share_found(clear, scan) > 0.97
    counted = scan.nuclei.outlines(scan.nuclei.counted)
    assert (np.abs(counted - 896).max(axis=2) > 128).all()
    with pytest.raises(InputError, match="damaged"):
        xcyt.analyze(path, um_per_px=0.5)


def test_a_scan_is_kept_and_comes_back_for_its_own_slide_only(smear, tmp_path):
    kept = encode_scan(smear.scan)
    back = decode_scan(kept, smear.slide)
    np.testing.assert_array_equal(back.nuclei.outlines(), smear.scan.nuclei.outlines())
    assert [each.region for each in back.groups] == [each.region for each in smear.scan.groups]
    assert not any("smear" in str(each) for each in np.load(BytesIO(kept)).values())
    other = Slide(write_picture_slide(tmp_path / "a.tif", smear.pixels[:900], 0.5))
    with pytest.raises(InputError, match="another slide"):
        decode_scan(kept, other)
    for damaged in (kept[:-200], kept[:9000] + bytes(9) + kept[9009:]):
        with pytest.raises(InputError, match="damaged"):
            decode_scan(damaged, smear.slide)


def test_a_real_section_agrees_with_detection_field_by_field(reference_data):
    slide = Slide(reference_data / "formats" / "CMU-1-Small-Region.svs")
    field = slide.field(slide.region(900, 1500, 800, 800))
    whole = [n.outline + np.array([900, 1500]) for n in xcyt.detect(field) if n.confidence > 0.66]
    assert len(whole) > 100
    assert share_found(whole, scan_slide(slide)) > 0.95


def test_an_aperio_slide_is_decoded_as_openslide_does_it(reference_data):
    path = reference_data / "formats" / "CMU-1-Small-Region.svs"
    slide = Slide(path)
    with openslide.OpenSlide(path) as theirs:
        assert (slide.width, slide.height, slide.um_per_px) == (*theirs.dimensions, 0.499)
        expected = np.asarray(theirs.read_region((901, 2467), 0, (700, 500)))[..., :3]
    np.testing.assert_array_equal(slide.read(slide.region(901, 2467, 700, 500)), expected)


@pytest.mark.parametrize("seed", range(20))
def test_packed_shapes_never_meet(seed):
    rng = np.random.default_rng(seed)
    shapes = [rng.random(rng.integers(1, 30, 2)) < rng.uniform(0.2, 1.5) for _ in range(seed + 1)]
    places, owners = packed(shapes)
    for at, (shape, (x, y)) in enumerate(zip(shapes, places, strict=True)):
        np.testing.assert_array_equal(np.argwhere(owners == at), np.add(np.argwhere(shape), (y, x)))
