import json
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
import shapely
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tools.testing.random_cases import named_features
from xcyt.errors import InputError
from xcyt.imaging.field import Field, SlideRegion
from xcyt.nuclei.formats import read_outlines, write_outlines
from xcyt.nuclei.geometry import area, centroid
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import Exclusion, Nucleus, Source

FIELD = Field(pixels=np.full((200, 300, 3), 230, np.uint8), name="field.png")


def circle(x, y, radius=10.0):
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def polygon(points):
    return {"type": "Polygon", "coordinates": [[*np.asarray(points).tolist(), list(points[0])]]}


def feature(geometry, **properties):
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def square(x, y, side=10):
    """With a notch in one side and a bump on the other of the same area, so that it is no box."""
    corners = [
        (0, 0),
        (3, 0),
        (5, 2),
        (7, 0),
        (10, 0),
        (10, 10),
        (7, 10),
        (5, 12),
        (3, 10),
        (0, 10),
    ]
    return polygon((np.array(corners) - (0, 0.4)) * side / 10 + (x, y))


@pytest.fixture
def read(tmp_path):
    def read(document, field=FIELD, encoding="utf-8"):
        (tmp_path / "a.geojson").write_text(json.dumps(document, ensure_ascii=False), encoding)
        return read_outlines(tmp_path / "a.geojson", field)

    return read


@pytest.mark.parametrize("name", ["a.geojson", "a.JSON", "RoiSet.zip", "a.roi"])
@given(x=st.floats(0, 11_000), y=st.floats(0, 11_000), radius=st.floats(2, 200))
def test_a_round_trip_moves_no_point_by_a_hundredth_of_a_pixel(
    name, x, y, radius, tmp_path_factory
):
    path = tmp_path_factory.getbasetemp() / name
    write_outlines(path, [Nucleus(outline=circle(x, y, radius))], FIELD)
    [nucleus] = read_outlines(path).nuclei
    assert np.abs(nucleus.outline - circle(x, y, radius)).max() < 0.002
    assert nucleus.source is Source.IMPORTED


@pytest.mark.parametrize("name", ["a.geojson", "RoiSet.zip"])
def test_nuclei_that_were_left_out_come_back_left_out(name, tmp_path):
    reasons = [None, *(each for each in Exclusion if each is not Exclusion.CELL_TYPE)]
    nuclei = [Nucleus(outline=circle(20 + 26 * i, 50), excluded=r) for i, r in enumerate(reasons)]
    write_outlines(tmp_path / name, nuclei, FIELD)
    write_outlines(tmp_path / name, nuclei, FIELD)
    imported = read_outlines(tmp_path / name, FIELD)
    assert [nucleus.excluded for nucleus in imported.nuclei] == reasons
    assert imported.passed_over == 0


@pytest.mark.parametrize("name", ["a.geojson", "a.zip", "a.png", "a.tif"])
def test_no_nuclei_come_back_as_none(name, tmp_path):
    write_outlines(tmp_path / name, [], FIELD)
    assert read_outlines(tmp_path / name, FIELD).nuclei == ()


def test_geojson_is_written_as_qupath_needs_it(tmp_path):
    neck = np.array([(0, 0), (5, 4.9999), (10, 0), (10, 10), (5, 5.0001), (0, 10)]) + 100
    nuclei = [
        Nucleus(outline=circle(50, 50), source=Source.DETECTED, confidence=0.75),
        Nucleus(outline=neck, features=named_features(np.array([7.0] + [np.nan] * 9))),
    ]
    write_outlines(tmp_path / "a.geojson", nuclei, FIELD)
    document = json.loads((tmp_path / "a.geojson").read_text(), parse_constant=pytest.fail)
    assert document["type"] == "FeatureCollection"
    for written in document["features"]:
        [ring] = written["geometry"]["coordinates"]
        assert ring[0] == ring[-1]
        assert shapely.Polygon(ring).is_valid
        assert written["properties"]["classification"].keys() == {"name", "color"}
    found, drawn = (written["properties"] for written in document["features"])
    assert (found["objectType"], found["measurements"]) == ("detection", {"confidence": 0.75})
    assert (drawn["objectType"], drawn["measurements"]) == ("annotation", {"radius": 7})
    assert read_outlines(tmp_path / "a.geojson").nuclei[0].confidence == 0.75


def test_a_field_of_a_slide_is_exchanged_in_the_slides_coordinates(tmp_path, read):
    cut = replace(FIELD, region=SlideRegion(slide="a.svs", x=9000, y=500, width=300, height=200))
    write_outlines(tmp_path / "b.geojson", [Nucleus(outline=circle(50, 60))], cut)
    [on_slide] = read_outlines(tmp_path / "b.geojson").nuclei
    assert centroid(on_slide.outline) == pytest.approx((9050, 560))

    imported = read([square(9020, 520), square(100, 100), square(200, 100)], cut)
    assert [centroid(nucleus.outline) for nucleus in imported.nuclei] == [pytest.approx((25, 25))]
    assert imported.passed_over == 2


TWO = [feature(square(10, 10)), feature(square(50, 10))]
LINE = {"type": "LineString", "coordinates": [[0, 0], [9, 0], [9, 9]]}
MULTI = {"type": "MultiPolygon", "coordinates": [each["geometry"]["coordinates"] for each in TWO]}


@pytest.mark.parametrize(
    ("document", "passed_over"),
    [
        ({"type": "FeatureCollection", "features": TWO}, 0),
        (TWO, 0),
        (feature(MULTI), 0),
        (MULTI, 0),
        ({"type": "GeometryCollection", "geometries": [MULTI, LINE]}, 0),
        ([each | {"properties": None} for each in TWO], 0),
        ([*TWO, feature(LINE), feature({"type": "Point", "coordinates": [5, 5]})], 2),
        ([*TWO, feature(None), feature({"type": "Polygon", "coordinates": []})], 2),
        ([*TWO, *TWO], 2),
        ([*TWO, feature(square(0, 0, 100), objectType="annotation")], 1),
        ([*TWO, feature(square(100, 100), objectType="tile")], 1),
        (feature(square(0, 0, 15), objectType="annotation", childObjects=TWO), 1),
        (
            [
                feature(square(x - 5, 5, 20), objectType="cell")
                | {"nucleusGeometry": square(x, 10)}
                for x in (10, 50)
            ]
            + [feature(square(100, 100), objectType="cell")],
            1,
        ),
    ],
)
def test_each_layout_of_geojson_gives_its_nuclei(document, passed_over, read):
    imported = read(document)
    found = [(*centroid(nucleus.outline), area(nucleus.outline)) for nucleus in imported.nuclei]
    assert found == [pytest.approx((15, 15, 100)), pytest.approx((55, 15, 100))]
    assert imported.passed_over == passed_over


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_qupaths_ignore_class_leaves_a_nucleus_out(encoding, read):
    ignored = feature(square(10, 10), name="细胞", classification={"name": "Ignore*"})
    assert read(ignored, encoding=encoding).nuclei[0].excluded is Exclusion.LEFT_OUT


def test_a_crossed_or_unclosed_outline_is_repaired_and_a_cut_one_is_not_measured(read):
    bow_tie = polygon([(10, 10), (50, 50), (50, 10), (10, 50)])
    unclosed = {"type": "Polygon", "coordinates": [[[60, 10, 0], [80, 10, 0], [80, 30, 0]]]}
    tie, triangle, cut = read([bow_tie, unclosed, polygon(circle(297, 100))]).nuclei
    assert area(tie.outline) == pytest.approx(800, rel=0.01)
    assert area(triangle.outline) == 200
    assert measured(FIELD, [cut])[0].excluded is Exclusion.CUT


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"outlines": []}, "not GeoJSON"),
        ([1, 2], "not GeoJSON"),
        ({"type": "Topology"}, "not one of its types"),
        ({"type": "Polygon", "coordinates": [[1, 2], [3, 4]]}, "rings of x, y"),
        (polygon([(0, 0), (float("nan"), 0), (5, 5)]), "not a number"),
        (
            [square(1000, 1000), square(2000, 1000), square(10, 10)],
            "2 of its 3 outlines lie outside",
        ),
        ([LINE] * 101, "101 objects, and at most 100"),
    ],
)
def test_geojson_that_cannot_be_used_is_refused_by_name(document, cause, read, monkeypatch):
    monkeypatch.setattr("xcyt.nuclei.formats.shapes.MOST_OUTLINES", 100)
    with pytest.raises(InputError, match=rf"a\.geojson: .*{cause}"):
        read(document)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.geojson", b"", "empty"),
        ("a.geojson", b'{"type": "Feat', "not valid JSON"),
        ("a.roi", b"some text", "not an ImageJ ROI"),
        ("a.zip", b"PK\3\4 cut", "not an ImageJ ROI"),
        ("a.png", b"some text", "not a PNG"),
        ("a.xml", b"<a/>", "not ImageScope"),
        ("a.xml", b"<Annotations><", "not valid XML"),
        ("a.npy", b"1", "ends in one of"),
    ],
)
def test_a_file_that_is_not_what_its_suffix_says_is_refused(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_outlines(tmp_path / name)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.geojson").open("wb") as file:
        file.truncate(251_000_000)
    with pytest.raises(InputError, match="at most 250 MB"):
        read_outlines(tmp_path / "a.geojson")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.roi").write_text("old")
    with pytest.raises(InputError, match=r"a\.roi: .*as a \.zip"):
        write_outlines(tmp_path / "a.roi", [Nucleus(outline=circle(50, 50))] * 2, FIELD)
    assert (tmp_path / "a.roi").read_text() == "old"


def test_a_set_zipped_on_a_mac_is_read(tmp_path):
    write_outlines(tmp_path / "a.zip", [Nucleus(outline=circle(50, 50))], FIELD)
    with ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("__MACOSX/._0001.roi", "resource fork")
    assert len(read_outlines(tmp_path / "a.zip").nuclei) == 1


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_label_image_keeps_the_place_and_size_of_nuclei_that_count(name, tmp_path):
    touching = [Nucleus(outline=circle(x, 60.3, 15)) for x in (50.2, 80.2)]
    left_out = Nucleus(outline=circle(150, 100), excluded=Exclusion.LEFT_OUT)
    write_outlines(tmp_path / name, [*touching, left_out], FIELD)
    for before, after in zip(touching, read_outlines(tmp_path / name, FIELD).nuclei, strict=True):
        assert centroid(after.outline) == pytest.approx(centroid(before.outline), abs=0.1)
        assert area(after.outline) == pytest.approx(area(before.outline), rel=0.01)


def test_a_plain_mask_gives_one_nucleus_for_each_patch(tmp_path):
    mask = np.zeros((200, 300), np.float32)
    mask[10:20, 30:50] = mask[100:110, 0:10] = mask[150, 150] = 255
    tifffile.imwrite(tmp_path / "a.tif", mask)
    Image.fromarray(mask).convert("RGB").save(tmp_path / "a.png")
    for name in ("a.tif", "a.png"):
        imported = read_outlines(tmp_path / name, FIELD)
        assert [centroid(nucleus.outline) for nucleus in imported.nuclei] == [(40, 15), (5, 105)]
        assert imported.passed_over == 1


@pytest.mark.parametrize(
    ("shape", "cause"),
    [((200, 300), "not a label image"), ((200, 300, 3), "not a label"), ((100, 150), "150 × 100")],
)
def test_a_picture_or_another_fields_labels_are_refused(shape, cause, tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, shape, "u1")).save(tmp_path / "a.png")
    with pytest.raises(InputError, match=cause):
        read_outlines(tmp_path / "a.png", FIELD)


@pytest.mark.parametrize(
    ("name", "areas"),
    [
        ("oval", [np.pi * 17 * 18.5]),
        *((name, []) for name in ("rectangle", "composite-rect-in-rect", "composite-oval-in-rect")),
        *((name, []) for name in ("line1", "polyline", "freeline", "point", "multipoint")),
    ],
)
def test_imagejs_own_shapes_are_read(name, areas, reference_data):
    imported = read_outlines(reference_data / f"formats/imagej_roi/{name}.roi")
    assert [area(nucleus.outline) for nucleus in imported.nuclei] == pytest.approx(areas, rel=0.01)
    assert imported.passed_over == (0 if areas else 1)


@pytest.mark.parametrize("name", ["polygon", "polygon-left", "freehand"])
def test_imagejs_polygons_agree_with_another_reader(name, reference_data):
    path = reference_data / f"formats/imagej_roi/{name}.roi"
    [other] = json.loads(path.with_suffix(".json").read_text()).values()
    expected = shapely.make_valid(shapely.Polygon(zip(other["x"], other["y"], strict=True)))
    [nucleus] = read_outlines(path).nuclei
    assert shapely.Polygon(nucleus.outline).symmetric_difference(expected).area < 0.5


def test_a_set_drawn_through_a_stack_belongs_to_no_field(reference_data):
    with pytest.raises(InputError, match="slices of a stack"):
        read_outlines(reference_data / "formats/imagej_roi/RoiSet.zip", FIELD)


def test_qupaths_own_file_and_a_published_label_image_are_read(reference_data):
    assert len(read_outlines(reference_data / "formats/qupath/qupath05.geojson").nuclei) == 3
    path = min(reference_data.glob("nuclei/tnbc/labels/*.png"))
    labels = np.asarray(Image.open(path))
    nuclei = read_outlines(path).nuclei
    assert len(nuclei) == pytest.approx(len(np.unique(labels)) - 1, abs=2)
    assert sum(area(each.outline) for each in nuclei) == pytest.approx((labels > 0).sum(), rel=0.01)
