from dataclasses import replace

import numpy as np
import pytest

from tools.testing.random_cases import random_case
from xcyt.app.report.patient_sheet import result_block
from xcyt.archive.encoding import pack, unpack
from xcyt.archive.report import archived_report
from xcyt.archive.store import Archive
from xcyt.case import Category, Specimen
from xcyt.diagnosis.reason_wording import caution_for_recipient, explain
from xcyt.diagnosis.reasons import Cause, Reason
from xcyt.workflows.reporting.patient_result import patient_result
from xcyt.workflows.reporting.report_text import report_sections


def signed_report(**details):
    with Archive() as archive:
        case = random_case(np.random.default_rng(0), 12, patient_id="P1", **details)
        archive.save(None, case)
        model = archive.models.current()
        archive.sign(case, category=Category.BENIGN, signer="Tester", model=model)
        return archived_report(archive, case.id)


@pytest.mark.parametrize(
    ("side", "specimen", "words"),
    [
        ("Left", Specimen.BREAST, "from your left breast"),
        ("right", Specimen.AXILLARY_NODE, "in your right armpit"),
        ("Bilateral?", Specimen.BREAST, "from your breast"),
    ],
)
def test_the_patient_is_told_which_side(side, specimen, words):
    assert words in result_block(patient_result(signed_report(side=side, specimen=specimen)))


def test_a_caution_gives_the_recipient_no_files_name():
    report = signed_report()
    inflamed = [Reason(Cause.INFLAMMATORY, {"field": f"surname {n}.jpg"}) for n in (1, 2)]
    assessment = replace(report.assessment, concerns=tuple(inflamed))
    text = " ".join(each.text for each in report_sections(replace(report, assessment=assessment)))
    assert (text.count("for inflammatory cells"), "surname" in text) == (1, False)
    assert "lymphoma" not in text


def test_why_other_fields_have_no_diagnosis_is_stored_and_told_only_to_the_clinician():
    why = Reason(Cause.MISPLACED_OUTLINES, {"field": "surname.jpg"})
    caution = Reason(Cause.OTHER_FIELDS_WITHHELD, {"profile": "Giemsa {have no diagnosis.}"}, why)
    assert unpack(Reason, pack(caution)) == caution
    told = "The fields under Giemsa {have no diagnosis.} have no diagnosis."
    assert caution_for_recipient(caution) == told
    assert explain(caution) == f"{told} {explain(why)}"
