import json
from dataclasses import replace

import numpy as np
import pytest

import xcyt
from tests.outputs import csv_rows
from tools.detector.examples import label_image
from tools.detector.scoring import best_matches
from tools.smear import GIEMSA, PAPANICOLAOU, Microscope, Specimen, lay_out, render
from xcyt.assessment import assess
from xcyt.case import Case, OutlinedField
from xcyt.imaging.field import Field
from xcyt.nuclei import editing
from xcyt.nuclei.composition import mostly_inflammatory, type_counts
from xcyt.nuclei.detection.cell_types import cell_types
from xcyt.nuclei.detection.network import Proposals
from xcyt.nuclei.formats import read_outlines, write_outlines
from xcyt.nuclei.formats.classes import read_class
from xcyt.nuclei.measurement.measure import measured
from xcyt.nuclei.nucleus import CellType, Exclusion, Nucleus, Source
from xcyt.workflows.export import write_case_csv, write_nuclei_csv

SEED = 10**6  # Beyond those of the smears that the network was trained on.
DUCT = Specimen(width_um=150, height_um=120, nuclei=26, radius_um=4.6, size_spread=0.14)
LYMPHOCYTES = Specimen(
    cell_type="inflammatory",
    nuclei=16,
    radius_um=2.9,
    elongation=0.1,
    clump_um=1,
    membrane=0.1,
    nucleoli=0,
    nucleus_depth=1.7,
    cytoplasm=1.25,
    single=1,
    bare=0.3,
)
NEUTROPHILS = replace(LYMPHOCYTES, lobe_spacing=0.9, radius_um=3.4, cytoplasm=1.6, bare=0)
MICROSCOPES = pytest.mark.parametrize(
    "microscope",
    [Microscope(stain=PAPANICOLAOU), Microscope(stain=GIEMSA), Microscope(grey=True)],
    ids=["Pap", "Giemsa", "grey"],
)
RING = 20 + 10 * np.exp(2j * np.pi * np.arange(24) / 24)
ROUND = np.column_stack([RING.real, RING.imag])


def typed(chances, sizes):
    ones = np.ones(len(sizes))
    rings = np.outer(sizes, RING)
    return cell_types(
        Proposals(rings=rings, confidence=ones, marked=0 * ones, type_chances=np.array(chances))
    )


def found_by_true_type(specimen, microscope):
    pixels, outlines = render(specimen, microscope, SEED)
    nuclei = xcyt.detect(Field(pixels=pixels))
    truth = [cell.population.cell_type for cell in lay_out(specimen, SEED)]
    matches = best_matches([n.outline for n in nuclei], label_image(outlines, pixels.shape[:2]))
    found = {"epithelial": [], "inflammatory": []}
    for nucleus, (number, _) in zip(nuclei, matches, strict=True):
        if number:
            found[truth[number - 1]].append(nucleus)
    return found


@MICROSCOPES
@pytest.mark.parametrize("white", [LYMPHOCYTES, NEUTROPHILS], ids=["lymphocytes", "neutrophils"])
def test_white_cells_are_typed_and_left_out_and_duct_cells_count(white, microscope):
    found = found_by_true_type(replace(DUCT, admixed=(white,)), microscope)
    assert sum(n.cell_type == "inflammatory" for n in found["inflammatory"]) >= 7
    assert sum(not n.cell_type.may_count for n in found["inflammatory"]) >= 10
    assert sum(n.excluded is None for n in found["inflammatory"]) <= 4
    assert sum(n.excluded is None for n in found["epithelial"]) >= 22
    assert not any(n.cell_type == "inflammatory" for n in found["epithelial"])


@MICROSCOPES
def test_a_small_celled_cancer_is_not_taken_for_lymphocytes(microscope):
    cancer = replace(
        DUCT, nuclei=60, radius_um=3.4, nucleus_depth=1.6, cytoplasm=1.3, spacing=1, single=0.4
    )
    found = found_by_true_type(cancer, microscope)["epithelial"]
    assert sum(nucleus.excluded is None for nucleus in found) >= 48
    assert sum(nucleus.cell_type == "inflammatory" for nucleus in found) <= 1


@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        ((0.6, 0.3, 0.1, 0), "epithelial"),
        ((0.3, 0.7, 0, 0), "unknown"),
        ((0.15, 0.85, 0, 0), "unknown"),
        ((0.05, 0.9, 0.05, 0), "inflammatory"),
        ((0.05, 0.2, 0.7, 0.05), "stromal"),
        ((0.05, 0.4, 0.2, 0.35), "other"),
    ],
)
def test_in_doubt_a_nucleus_may_count(chances, expected):
    assert typed([chances], [1]) == [expected]


def test_a_doubtful_nucleus_takes_after_those_of_its_size_and_a_large_one_counts():
    duct, white, doubtful = (0.95, 0.05, 0, 0), (0.03, 0.97, 0, 0), (0.14, 0.86, 0, 0)
    types = typed([duct] * 8 + [white] * 8 + [doubtful] * 3, [1] * 8 + [0.6] * 9 + [1, 1.6])
    assert [cell_type.may_count for cell_type in types[-3:]] == [False, True, True]


def test_a_plainly_epithelial_nucleus_counts_however_many_white_cells_are_its_size():
    duct, white = (0.7, 0.3, 0, 0), (0.01, 0.99, 0, 0)
    assert typed([duct] * 9 + [white] * 50, [1] * 8 + [0.5] * 51)[8] == "epithelial"


@pytest.mark.parametrize("cell_type", CellType)
def test_only_epithelial_and_unknown_nuclei_can_count(cell_type):
    counts = Nucleus(outline=ROUND, cell_type=cell_type).excluded is None
    assert counts == (cell_type in ("epithelial", "unknown"))


@pytest.mark.parametrize(
    ("inflammatory", "epithelial", "unknown", "source", "expected"),
    [
        (6, 5, 0, Source.DETECTED, True),
        (5, 5, 0, Source.DETECTED, False),
        (6, 2, 9, Source.DETECTED, True),
        (1, 0, 20, Source.DRAWN, False),
        (0, 0, 0, Source.DRAWN, False),
    ],
)
def test_a_field_is_mostly_inflammatory(inflammatory, epithelial, unknown, source, expected):
    types = ["inflammatory"] * inflammatory + ["epithelial"] * epithelial + ["unknown"] * unknown
    nuclei = [Nucleus(outline=ROUND, cell_type=CellType(each), source=source) for each in types]
    assert mostly_inflammatory(nuclei) is expected


@pytest.fixture(scope="module")
def outlined():
    """A field with a measured, detected nucleus of each type, and then a blurred epithelial one."""
    pixels, outlines = render(DUCT, Microscope(), SEED)
    inner = [each for each in outlines if each.min() > 9 and (each.max(axis=0) < (470, 375)).all()]
    nuclei = [
        Nucleus(outline=outline, cell_type=cell_type, source=Source.DETECTED)
        for outline, cell_type in zip(inner, [*CellType, CellType.EPITHELIAL], strict=False)
    ]
    nuclei[-1] = replace(nuclei[-1], excluded=Exclusion.BLURRED)
    field = Field(pixels=pixels)
    return OutlinedField(field=field, nuclei=measured(field, nuclei))


def test_a_persons_type_decides_whether_it_counts_and_outlasts_detection(outlined):
    duct, lymphocyte = outlined.nuclei[:2]
    outlined = editing.set_type(outlined, [duct], CellType.APOCRINE)
    outlined = editing.set_type(outlined, [lymphocyte], CellType.EPITHELIAL)
    after = editing.reconcile(outlined.nuclei, xcyt.detect(outlined.field))
    kept = {nucleus.id: (nucleus.cell_type, nucleus.counts) for nucleus in after}
    assert kept[duct.id] == ("apocrine", False)
    assert kept[lymphocyte.id] == ("epithelial", True)


def test_leaving_all_out_and_bringing_all_back_changes_no_type(outlined):
    out = editing.set_counted(outlined, outlined.nuclei, count=False)
    back = editing.set_counted(out, out.nuclei, count=True)
    assert type_counts(back.nuclei) == type_counts(outlined.nuclei)
    assert [n.cell_type for n in back.nuclei if n.counts] == ["epithelial", "unknown", "epithelial"]


def test_counting_a_lymphocyte_calls_it_epithelial(outlined):
    counted = editing.set_counted(outlined, outlined.nuclei[1:2], count=True).nuclei[1]
    assert (counted.cell_type, counted.counts) == ("epithelial", True)


def test_drawing_round_a_nucleus_overrules_the_detectors_type_but_not_a_persons(outlined):
    lymphocyte = outlined.nuclei[1]
    assert editing.redrawn(lymphocyte, ROUND).excluded is None
    assert editing.reshaped(lymphocyte, ROUND).excluded is Exclusion.CELL_TYPE
    assert editing.redrawn(replace(lymphocyte, edited=True), ROUND).cell_type == "inflammatory"


def test_types_and_reasons_go_to_qupath_and_come_back(outlined, tmp_path):
    write_outlines(path := tmp_path / "a.geojson", outlined.nuclei, outlined.field)
    features = json.loads(path.read_text())["features"]
    assert [each["properties"]["classification"]["name"] for each in features] == [
        *("Epithelial", "Immune cells", "Stroma", "Other", "Nucleus"),
        *("Myoepithelial", "Apocrine", "Histiocyte", "Epithelial: out of focus"),
    ]
    back = [(n.cell_type, n.excluded) for n in read_outlines(path, outlined.field).nuclei]
    assert back == [(n.cell_type, n.excluded) for n in outlined.nuclei]


def test_what_does_not_count_comes_back_from_imagej_with_its_type(outlined, tmp_path):
    write_outlines(path := tmp_path / "a.zip", outlined.nuclei, outlined.field)
    back = read_outlines(path, outlined.field).nuclei
    assert [n.excluded for n in back] == [n.excluded for n in outlined.nuclei]
    assert [n.cell_type for n in back[1:]] == [n.cell_type for n in outlined.nuclei[1:]]


@pytest.mark.parametrize(
    ("name", "cell_type", "excluded"),
    [
        ("Tumor", "epithelial", None),
        ("Tumor: Positive", "epithelial", None),
        ("Tumour cells", "epithelial", None),
        ("Lymphocytes", "inflammatory", None),
        ("plasma_cell", "inflammatory", None),
        ("Necrosis", "other", None),
        ("Macrophage", "histiocyte", None),
        ("Ignore*", "unknown", Exclusion.LEFT_OUT),
        ("out of focus", "unknown", Exclusion.BLURRED),
        ("Positive", "unknown", None),
    ],
)
def test_other_peoples_classes_are_understood(name, cell_type, excluded):
    assert read_class(name) == (cell_type, excluded)


def test_a_class_may_be_a_list_of_names(tmp_path):
    feature = {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": [ROUND.tolist()]},
        "properties": {"classification": {"names": ["Immune cells", "Positive"]}},
    }
    (path := tmp_path / "a.geojson").write_text(json.dumps(feature))
    assert read_outlines(path).nuclei[0].cell_type == "inflammatory"


def test_the_tables_have_the_types(outlined, tmp_path):
    case, path = Case(fields=(outlined,)), tmp_path / "a.csv"
    write_nuclei_csv(path, case)
    assert [row["cell_type"] for row in csv_rows(path)] == [*CellType, "epithelial"]
    write_case_csv(path, case, assess(case))
    (row,) = csv_rows(path)
    assert (row["epithelial_nuclei"], row["apocrine_nuclei"]) == ("2", "1")
