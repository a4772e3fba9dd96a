"""Cases to print, whose results are set by hand so that they do not depend on the measuring."""

from dataclasses import replace
from datetime import date, datetime, timedelta, timezone
from functools import cache

import numpy as np

from tests.outputs import pdf_pages
from tools.testing.random_cases import named_features
from xcyt.app.report.document import Paper, save_pdf
from xcyt.archive.signature import Letterhead, Signature
from xcyt.assessment import Diagnosis, assess
from xcyt.assessment.model import shipped_model
from xcyt.case import Case, Details, OutlinedField
from xcyt.diagnosis.classifier import Call
from xcyt.diagnosis.densities import fit_parzen
from xcyt.imaging.field import Field
from xcyt.nuclei.nucleus import Exclusion, Nucleus
from xcyt.prognosis.predict import prognosis
from xcyt.statistics.cohorts import diagnostic_cohort
from xcyt.statistics.columns import FEATURES, STATISTICS

NAME = "<b>Zoë</b> =1+1 李娜"
DETAILS = Details(
    patient_id="H-204817", patient_name=NAME, birth_date=date(1964, 4, 3), accession="C26-1432"
)


def ring(x, y, radius=14):
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    return np.c_[x + radius * np.cos(angles), y + radius * np.sin(angles)]


def outlined(**changes):
    field = Field(pixels=np.full((120, 200, 3), 200, np.uint8), name="smear.png", um_per_px=0.25)
    nuclei = (
        Nucleus(outline=ring(60, 50), features=named_features(np.ones(10))),
        Nucleus(outline=ring(140, 50), excluded=Exclusion.LEFT_OUT),
    )
    return OutlinedField(field=replace(field, **changes), nuclei=nuclei)


def case(**changes):
    return replace(Case(fields=(outlined(),), details=DETAILS, reviewed=True), **changes)


def diagnosis(probability, **changes):
    interval = max(probability - 0.05, 0.002), min(probability + 0.05, 0.998)
    made = Diagnosis(
        score=4.0,
        score_interval=(2.0, 6.0),
        probability=probability,
        interval=interval,
        call=Call.BENIGN
        if probability < 0.3
        else Call.MALIGNANT
        if probability > 0.7
        else Call.INDETERMINATE,
    )
    return replace(made, **changes)


@cache
def _cancer():
    values = diagnostic_cohort().statistics[1]
    return replace(
        assess(Case()),
        nuclei=24,
        statistics=dict(zip(STATISTICS, values.tolist(), strict=True)),
        raw_worst=dict(zip(FEATURES, (1.5 * values[20:]).tolist(), strict=True)),
        cohort_units=True,
        withheld=None,
        prognosis=prognosis(
            {"worst_area": values[STATISTICS.index("worst_area")]}, shipped_model().prognosis
        ),
        profile="Bench 2, version 3",
    )


def assessment(probability=0.93, **changes):
    return replace(_cancer(), **{"diagnosis": diagnosis(probability), **changes})


def with_few_cases(result, scale=1):
    """The assessment by a classifier of ten cases a class."""
    malignant = np.arange(20) >= 10
    scores = scale * np.random.default_rng(0).normal(np.where(malignant, 4, -3), 1.5 + malignant)
    small = replace(result.classifier, parzen=fit_parzen(scores, malignant))
    return replace(result, model=replace(result.model, diagnosis=small))


def signature(category, signed=None, **changes):
    made = Signature(
        signer="Dr Example",
        account="example",
        time=datetime(2026, 12, 15, 14, 5, tzinfo=timezone(timedelta(hours=1))),
        category=category,
        assessment=signed or assessment(),
        letterhead=Letterhead(laboratory="Cytopathology", address="1 Road\nTown"),
    )
    return replace(made, **changes)


def printed(document, folder, paper=Paper.A4):
    """The text of each page of the PDF, with single spaces."""
    save_pdf(document, folder / "out.pdf", paper=paper)
    return pdf_pages(folder / "out.pdf")
