"""Other programs' files give their nuclei, and nothing else in them counts as one."""

import gzip
import json
from base64 import b64encode
from functools import cache
from io import BytesIO
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.samples import SAMPLES
from xcyt.errors import InputError
from xcyt.imaging.reader import read_field
from xcyt.nuclei.formats import read_outlines
from xcyt.nuclei.formats.shapes import NotNucleus, ellipse
from xcyt.nuclei.geometry import area, centroid
from xcyt.workflows.analyze import analyze

FIELD = read_field(SAMPLES / "benign.png")
NUCLEI = [nucleus.outline for nucleus in read_outlines(SAMPLES / "benign.geojson").nuclei]
GLASS = np.array([515.0, 477.0])
BOX = np.add(GLASS, [(-50, -50), (50, -50), (50, 50), (-50, 50)])
BLOB = ellipse(GLASS, (30, 22))


def grown(outline, times):
    return (outline - centroid(outline)) * times + centroid(outline)


def feature(outline, name=None, plane=None, **properties):
    geometry = {"type": "Polygon", "coordinates": [outline.tolist()], "plane": plane}
    properties["classification"] = {"names": name} if isinstance(name, list) else {"name": name}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.json", field=FIELD):
        if isinstance(content, np.ndarray):
            Image.fromarray(content).save(tmp_path / name)
        else:
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return read_outlines(tmp_path / name, field)

    return read


def assert_the_samples_nuclei(imported):
    def described(outlines):
        return np.array([(*centroid(each), area(each) / 100) for each in outlines])

    found = described(each.outline for each in imported.nuclei if each.excluded is None)
    assert len(found) == len(NUCLEI)
    assert np.abs(found[:, None] - described(NUCLEI)).max(axis=2).min(axis=0).max() < 0.6


def cells(name, times=1.9):
    return [feature(grown(outline, times), name) for outline in NUCLEI[:8]]


def on_a_nucleus(name=None, **options):
    return [feature(NUCLEI[0] + 1, name, **options)]


OTHERS = {
    "a classed box": ([feature(BOX, "Stroma")], NotNucleus.CLASS),
    "a plain box": ([feature(BOX)], NotNucleus.BOX),
    "a turned box": (
        [feature(np.add(GLASS, [(0, -20), (20, 0), (0, 20), (-20, 0)]))],
        NotNucleus.BOX,
    ),
    "a box round a nucleus": ([feature((BOX - GLASS) / 4 + centroid(NUCLEI[0]))], NotNucleus.BOX),
    "a blob on glass": ([feature(BLOB, "Nucleus")], NotNucleus.GLASS),
    "a region": ([feature(ellipse(np.array([400, 300]), 290), "Tumor")], NotNucleus.REGION),
    "classed cells": (cells("Cytoplasm"), NotNucleus.CELL),
    "cells called so": (cells("cell"), NotNucleus.CELL),
    "a cell with little cytoplasm": (cells(None, 1.25)[:1], NotNucleus.CELL),
    "a nucleolus": ([feature(grown(NUCLEI[0], 0.3))], NotNucleus.SPECK),
    "a starred class": (on_a_nucleus("Unwanted*"), NotNucleus.CLASS),
    "a starred subclass": (on_a_nucleus(["Positive", "Fold*"]), NotNucleus.CLASS),
    "a starred subclass of a type": (on_a_nucleus(["Tumor", "Fold*"]), NotNucleus.CLASS),
    "a type's cytoplasm": (on_a_nucleus("Tumor: Cytoplasm"), NotNucleus.CELL),
    "a name for a class": (
        [on_a_nucleus()[0] | {"properties": {"name": "Artefact"}}],
        NotNucleus.CLASS,
    ),
    "another plane": (on_a_nucleus(plane={"c": -1, "z": 2, "t": 0}), NotNucleus.PLANE),
    "an older tile": (on_a_nucleus(object_type="tile"), NotNucleus.REGION),
    "an older core": (on_a_nucleus(object_type="tma_core"), NotNucleus.REGION),
    "an older cell": (on_a_nucleus(object_type="cell"), NotNucleus.CELL),
    "the oldest tile": ([on_a_nucleus()[0] | {"id": "PathTileObject"}], NotNucleus.REGION),
}


@pytest.mark.parametrize("name", OTHERS)
def test_what_is_no_nucleus_is_passed_over_and_counted(name, read):
    others, reason = OTHERS[name]
    imported = read(others + [feature(outline, "Nucleus") for outline in NUCLEI])
    assert_the_samples_nuclei(imported)
    assert imported.reasons == {reason: len(others)}
    assert f"{len(others)} {reason}" in imported.note


def test_unclassed_cells_leave_the_call_as_it_was(read):
    imported = read(cells(None) + [feature(outline) for outline in NUCLEI])
    assert (len(imported.nuclei), imported.passed_over) == (40, 8)
    assert analyze([FIELD], [imported.nuclei])[1].row == pytest.approx(
        analyze([FIELD], [NUCLEI])[1].row
    )


@pytest.mark.parametrize("times", [1.8, 2.4])
def test_a_cell_whose_nucleus_is_not_outlined_does_not_count(read, times):
    imported = read([feature(grown(NUCLEI[0], times)), *map(feature, NUCLEI[1:])])
    assert [nucleus.excluded is None for nucleus in imported.nuclei[:2]] == [False, True]
    assert "1 not counted" in imported.note


@pytest.mark.parametrize("others", [4, 40])
def test_a_blob_on_tinted_glass_does_not_count(read, others):
    imported = read([feature(ellipse(np.array([700, 90]), 30)), *map(feature, NUCLEI[:others])])
    assert sum(nucleus.excluded is None for nucleus in imported.nuclei) == others


def test_qupaths_zipped_export_is_read(tmp_path):
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.geojson", json.dumps([*map(feature, NUCLEI)]))
    assert_the_samples_nuclei(read_outlines(tmp_path / "a.zip", FIELD))


@pytest.mark.parametrize("times", [1.8, 2.1])
def test_a_file_of_whole_cells_is_refused_but_generous_outlines_are_not(read, times):
    with pytest.raises(InputError, match="as whole cells are"):
        read([feature(grown(outline, times)) for outline in NUCLEI])
    assert len(read([feature(grown(outline, 1.5)) for outline in NUCLEI]).nuclei) == 40


@pytest.mark.parametrize("nucleolus", [0, 6])
def test_one_large_dark_nucleus_among_small_ones_counts(read, nucleolus):
    pixels, large = FIELD.pixels.copy(), ellipse(GLASS, (45, 38))
    cv2.fillPoly(pixels, [large.round().astype(np.int32)], (120, 110, 160))
    cv2.circle(pixels, GLASS.astype(int).tolist(), nucleolus, (50, 30, 80), cv2.FILLED)
    imported = read([*map(feature, [large, *NUCLEI])], field=type(FIELD)(pixels=pixels))
    assert [nucleus.excluded for nucleus in imported.nuclei] == [None] * 41


@cache
def labels():
    from skimage.draw import polygon

    numbers = np.zeros(FIELD.pixels.shape[:2], np.uint8)
    for number, outline in enumerate(NUCLEI, start=1):
        numbers[polygon(*(outline - 0.5).T[::-1])] = number
    return numbers


def runs(mask):
    flat = mask.T.ravel()
    return np.diff([0, *np.flatnonzero(np.diff(flat)) + 1, len(flat)]).tolist()


def coco(segmentation, **more):
    nuclei = [
        {"image_id": 2, "category_id": 1, "segmentation": segmentation(at)} for at in range(40)
    ]
    others = [
        {"image_id": 1, "category_id": 1, "segmentation": [BLOB.ravel().tolist()]},
        {"image_id": 2, "category_id": 1, "bbox": [0, 0, 9, 9], "segmentation": []},
    ]
    return {
        "images": [
            {"id": 1, "file_name": "other.png", "width": 9, "height": 9},
            {"id": 2, "file_name": "C:\\smears\\Benign.jpg", "width": 800, "height": 600},
        ],
        "categories": [{"id": 1, "name": "nucleus"}],
        "annotations": nuclei + others,
    }


def labelme_mask(number):
    rows, columns = np.nonzero(labels() == number)
    file = BytesIO()
    Image.fromarray(labels()[rows.min() :, columns.min() :][:60, :60] == number).save(file, "PNG")
    corner = [int(columns.min()), int(rows.min())]
    return {
        "shape_type": "mask",
        "points": [corner] * 2,
        "mask": b64encode(file.getvalue()).decode(),
    }


def labelme(shapes):
    box = {"label": "nucleus", "points": [[0, 0], [9, 9]], "shape_type": "rectangle"}
    return {"shapes": [*shapes, box], "imageWidth": 800, "imageHeight": 600}


def xml(tag, outline):
    return "".join(f'<{tag} X="{x}" Y="{y}"/>' for x, y in outline)


def imagescope():
    regions = [f'<Region Type="0"><Vertices>{xml("Vertex", o)}</Vertices></Region>' for o in NUCLEI]
    layers = {"": "".join(regions), "Artefact": regions[0]}
    body = (
        f'<Annotation Name="{n}"><Regions>{r}</Regions></Annotation>' for n, r in layers.items()
    )
    return f"<Annotations>{''.join(body)}</Annotations>"


def asap():
    body = "".join(
        f'<Annotation Type="Polygon"><Coordinates>{xml("Coordinate", o)}</Coordinates></Annotation>'
        for o in [*NUCLEI, BOX]
    ).replace(".", ",")
    return f"<ASAP_Annotations><Annotations>{body}</Annotations></ASAP_Annotations>"


FILES = {
    "qupath.geojson.gz": lambda: [*map(feature, [*NUCLEI, BOX])],
    "labelme.json": lambda: labelme({"label": "cell", "points": o.tolist()} for o in NUCLEI),
    "labelme-masks.json": lambda: labelme(map(labelme_mask, range(1, 41))),
    "coco.json": lambda: coco(lambda at: [NUCLEI[at].ravel().tolist()]),
    "coco-runs.json": lambda: coco(
        lambda at: {"size": [600, 800], "counts": runs(labels() == at + 1)}
    ),
    "imagescope.xml": imagescope,
    "asap.XML": asap,
}


@pytest.mark.parametrize("name", FILES)
def test_each_programs_file_gives_the_same_nuclei(name, read):
    imported = read(FILES[name](), name)
    assert_the_samples_nuclei(imported)
    assert imported.passed_over == 1


def test_cocos_packed_runs_are_read(read):
    packed = {
        "size": [60, 50],
        "counts": "Zg09b12N2N2N2O0000000000000001N2N2N2NcV1",
    }  # pycocotools' for the mask below.
    mask = np.hypot(*np.ogrid[-30:30, -20:30]) < 9
    (ours,), (theirs,) = (
        read([{"image_id": 1, "segmentation": segmentation}], field=None).nuclei
        for segmentation in (packed | {"counts": runs(mask)}, packed)
    )
    np.testing.assert_array_equal(ours.outline, theirs.outline)
    assert centroid(ours.outline) == pytest.approx((20.5, 30.5))


def test_circles_and_ellipses_are_outlines(read):
    circle = {"shape_type": "circle", "points": [[50, 50], [56, 58]]}
    oval = f'<Region Type="2"><Vertices>{xml("Vertex", [(40, 45), (60, 65)])}</Vertices></Region>'
    for found in (read(labelme([circle])), read(f"<Annotations>{oval}</Annotations>", "a.xml")):
        assert area(found.nuclei[0].outline) == pytest.approx(100 * np.pi, rel=0.01)


def test_another_pictures_file_is_refused(read):
    with pytest.raises(InputError, match="400 × 600 pixels"):
        read(labelme([]) | {"imageWidth": 400})
    with pytest.raises(InputError, match="outlines of 2 pictures"):
        read(FILES["coco.json"](), field=None)


def separate():
    """The nuclei as a plain mask, with a gap between any that touch."""
    touching = cv2.dilate(labels(), np.ones((2, 2), np.uint8)) != labels()
    return (labels() > 0) & ~(touching & (labels() > 0))


def with_cytoplasm():
    cytoplasm = cv2.dilate(labels(), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))) > 0
    return np.where(separate(), 2, cytoplasm).astype(np.uint8)


COLOURS = np.random.default_rng(0).integers(1, 255, (41, 3), np.uint8)
MASKS = {
    "black on white.png": lambda: np.where(separate(), 0, 255).astype(np.uint8),
    "one bit.png": separate,
    "ones on twos.tif": lambda: np.where(separate(), 1, 2).astype(np.uint8),
    "colours.png": lambda: COLOURS[labels()] * (labels() > 0)[..., None],
    "colours on white.bmp": lambda: np.where((labels() > 0)[..., None], COLOURS[labels()], 255),
    "black on clear.png": lambda: np.dstack([labels() * 0] * 3 + [separate() * np.uint8(255)]),
    "nuclei in cytoplasm.png": with_cytoplasm,
}


@pytest.mark.parametrize("name", MASKS)
def test_the_usual_masks_give_the_same_nuclei(name, read):
    assert_the_samples_nuclei(read(MASKS[name](), name))


@pytest.mark.parametrize(
    ("outline", "count"),
    [(lambda at: BLOB + at / 400, 4000), (lambda at: ellipse(GLASS, 5 + at / 9), 500)],
    ids=["overlapping", "nested"],
)
def test_a_heap_of_outlines_is_refused_before_any_is_compared(outline, count, read, monkeypatch):
    monkeypatch.setattr("shapely.intersection", pytest.fail)
    outlines = [outline(at)[::4] for at in range(count)]
    with pytest.raises(InputError, match="on top of one another"):
        read([*map(feature, outlines)])
    with pytest.raises(InputError, match="on top of one another"):
        analyze([FIELD], [outlines[:100]], as_drawn=True)


def test_cytoplasm_that_is_open_beside_its_nucleus_is_passed_over(read):
    mask = np.zeros((100, 100), np.uint8)
    cv2.circle(mask, (50, 50), 30, 1, -1)
    cv2.circle(mask, (68, 50), 13, 2, -1)
    imported = read(mask, "a.png", field=None)
    assert [round(centroid(each.outline)[0]) for each in imported.nuclei] in ([68], [69])
    assert imported.reasons[NotNucleus.CELL] == 1


def test_nested_rings_in_a_mask_are_refused(read):
    rings = np.hypot(*np.ogrid[-300:300, -400:400]) // 3
    with pytest.raises(InputError, match="on top of one another"):
        read((rings % 2 * (rings < 100)).astype(np.uint8), "a.png")


@pytest.mark.parametrize(
    ("name", "unit"), [("a.geojson", "[],"), ("a.json.gz", "{},"), ("a.json", "0,"), ("a.xml", "<")]
)
def test_too_much_to_parse_is_refused_unparsed(name, unit, read, monkeypatch):
    monkeypatch.setattr("xcyt.nuclei.formats.shapes.MOST_POINTS", 1000)
    with pytest.raises(InputError, match="at most 1,000 points"):
        read(unit * 4000, name)
