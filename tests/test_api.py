import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import xcyt
from tests.samples import SAMPLES


def test_the_three_steps_give_ten_features_a_nucleus():
    field = xcyt.open_field(SAMPLES / "benign.png")
    found = [nucleus for nucleus in xcyt.detect(field) if nucleus.excluded is None]
    outlines = xcyt.refine(field, [np.asarray(nucleus).tolist() for nucleus in found])
    table = xcyt.measure(field, outlines)
    assert len(table) == len(found) > 10
    assert len(table.dtype.names) == 10
    assert table["area"] == pytest.approx(np.pi * table["radius"] ** 2, rel=0.1)


def test_python_and_the_command_line_give_the_same_assessment(cli):
    image = SAMPLES / "malignant.png"
    printed = json.loads(cli("analyze", image, "--json", "--positive-nodes", 3).out)
    summary = json.loads(json.dumps(xcyt.analyze(image, positive_nodes=3).summary()))
    for key in ("nuclei", "features", "diagnosis", "prognosis"):
        assert summary[key] == printed[key]


def test_pictures_may_come_as_a_list_and_only_by_their_paths():
    both = [SAMPLES / "benign.png", str(SAMPLES / "malignant.png")]
    assert xcyt.analyze(both).statistics == xcyt.analyze(*both).statistics
    with pytest.raises(xcyt.InputError, match="file's path, not as Field"):
        xcyt.analyze(xcyt.open_field(both[0]))


def test_a_scale_is_never_assumed(tmp_path):
    Image.open(SAMPLES / "benign.png").save(tmp_path / "field.bmp")
    assert xcyt.open_field(tmp_path / "field.bmp").cohort_px_per_px is None
    assert xcyt.open_field(tmp_path / "field.bmp", profile="wisconsin").cohort_px_per_px == 1
    with pytest.raises(xcyt.InputError, match="profile wisconsin"):
        xcyt.open_field(tmp_path / "field.bmp", profile="wisconsin", um_per_px=0.5)


@pytest.mark.parametrize("finding", [{"tumour_size_cm": 25}, {"positive_nodes": -1}])
def test_impossible_findings_are_refused(finding):
    with pytest.raises(xcyt.InputError, match="not known"):
        xcyt.analyze(SAMPLES / "benign.png", **finding)


def test_a_diagnosis_fits_nothing_and_opens_no_connection():
    script = f"""
import sys
sys.addaudithook(lambda event, _: event.startswith(("socket.", "pickle.find")) and print(event))
import xcyt
assert xcyt.analyze({str(SAMPLES / "malignant.png")!r}).prognosis
print(*sorted({{"cvxpy", "highspy", "scipy", "sklearn", "PySide6"}} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    # On Windows `platform` asks for the computer's own name, which opens nothing.
    assert set(run.stdout.split()) <= {"socket.gethostname"}


@pytest.mark.parametrize("order", ["PySide6.QtCore, xcyt.api", "xcyt.api, PySide6.QtCore"])
def test_it_can_be_imported_before_or_after_qt(order):
    script = f"import {order}, pydantic.types, xcyt.archive.case_file; xcyt.api.current_model()"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
