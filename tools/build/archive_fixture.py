"""Writes an archive and a case file in the latest format, for every later version to open.

    python -m tools.build.archive_fixture

Run it once for each new format. After a release, never rebuild that format's folder.
"""

import json
import shutil
from dataclasses import fields, is_dataclass, replace
from datetime import date
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from tools.testing.measured_cases import fitting_profile
from tools.testing.random_cases import named_features, random_field, random_nucleus
from xcyt.archive.case_file import export_case
from xcyt.archive.follow_up import Confirmed, FollowUp
from xcyt.archive.location import FORMAT
from xcyt.archive.signature import Letterhead
from xcyt.archive.store import Archive, Status
from xcyt.assessment import assess
from xcyt.case import Case, Category, Confirmation, Details, Findings, OutlinedField
from xcyt.diagnosis.profile import Profile
from xcyt.imaging.field import SlideRegion
from xcyt.nuclei.nucleus import Exclusion, Nucleus
from xcyt.statistics.from_nuclei import counted_features

FIXTURES = Path(__file__).parents[2] / "tests" / "archive" / "formats"


def build(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with Archive(folder / "home") as archive:
        logo = BytesIO()
        Image.new("RGB", (24, 24), "teal").save(logo, "PNG")
        letterhead = Letterhead(laboratory="Test laboratory", address="Line", logo=logo.getvalue())
        archive.set_letterhead(letterhead)
        archive.profiles.put(profile := _profile())
        archive.models.adopt(model := archive.models.current().named("laboratory"))
        archive.save(None, case := _case(profile))
        archive.record_blind_read(case.id, Category.ATYPICAL, assess(case, model))
        signed = archive.sign(case, category=Category.SUSPICIOUS, signer="Tester", model=model)
        assessment = signed.assessment()
        # Every optional part is present, so that a change to any of them is noticed.
        assert assessment.diagnosis is not None, assessment.withheld
        assert all((assessment.diagnosis.adjusted, assessment.prognosis, assessment.visual))

        archive.amend(case.id, "One outline was of debris")
        (field,) = case.fields
        amended = signed.case.with_outlined(
            replace(field, nuclei=field.nuclei[1:], deleted=(field.nuclei[0].outline,))
        )
        archive.save(signed.case, amended)
        archive.sign(amended, category=Category.MALIGNANT, signer="Tester", model=model)
        archive.set_follow_up(
            case.id, FollowUp(diagnosis=Confirmed.MALIGNANT, recurred_on=date(2025, 6, 7))
        )
        archive.add_addendum(case.id, "ER positive on the cell block.")
        archive.add_opinion(case.id, Category.SUSPICIOUS, "A comment")
        archive.assign(case.id, archive.people.me().login)
        archive.save(None, Case(details=Details(patient_name="=1+1")))
        export_case(archive, case.id, folder / "case.xcytcase", identifiers=True)
        (folder / "contents.json").write_text(json.dumps(contents(archive)) + "\n")
        archive.database.scrub()


def contents(archive: Archive) -> object:
    """Everything that an archive gives back, as plain values."""
    cases = {}
    for case_id in archive.search(statuses=list(Status)):
        events = archive.history(case_id)
        cases[case_id] = {
            "stored": archive.load(case_id),
            "history": events,
            "opinions": archive.opinions(case_id),
            "addenda": archive.addenda(case_id),
            "blind_reads": archive.blind_reads(case_id),
            "signed": [archive.signed_version(case_id, e.version) for e in events if e.version],
        }
    shelves = (archive.profiles.all(), archive.models.current(), archive.letterhead())
    return _plain({"cases": cases, "shelves": shelves})


def _plain(value: object) -> object:
    if isinstance(value, Nucleus) and value.features:
        value = vars(value) | {"features": np.array(list(value.features.values()))}
    if isinstance(value, Findings):  # With format 1's two ticks, for its fixture to be held to.
        invasive = value.confirmed is Confirmation.INVASIVE
        value = vars(value) | {
            "cancer_confirmed": value.cancer_known,
            "invasive_non_metastatic": invasive,
        }
    if isinstance(value, Profile):  # Format 1 kept its cancers apart.
        value = vars(value) | {
            "references": [each for each in value.references if not each.malignant],
            "cancers": [each for each in value.references if each.malignant],
        }
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, np.ndarray):
        return sha256(value.tobytes()).hexdigest()[:16]
    if isinstance(value, list | tuple):
        parts = [_plain(part) for part in value]
        flat = len(parts) > 2 and all(isinstance(part, str) for part in parts)
        return sha256(str(parts).encode()).hexdigest()[:16] if flat else parts
    return str(value)


def _profile() -> Profile:
    references = fitting_profile(_case(None)).references
    return Profile(
        name="Bench 40×",
        version=3,
        um_per_px=0.31,
        cohort_px_per_px=1.0,
        image_size=(80, 60),
        references=references,
    )


def _case(profile: Profile | None) -> Case:
    random = np.random.default_rng(1)
    field = replace(
        random_field(random).field,
        um_per_px=0.31,
        region=SlideRegion(slide="slide.svs", x=1000, y=2000, width=80, height=60),
    )
    enlarged = np.array([1.6, 1.3, 1.6, 2.56, 1.25, 1.8, 3, 3, 1.1, 1])
    nuclei = [random_nucleus(random, points=12) for _ in range(16)]
    rows = counted_features([OutlinedField(field=field, nuclei=tuple(nuclei))]) * enlarged
    nuclei = [replace(n, features=named_features(row)) for n, row in zip(nuclei, rows, strict=True)]
    nuclei[-1] = replace(nuclei[-1], excluded=Exclusion.LEFT_OUT, edited=True)
    return Case(
        fields=(OutlinedField(field=field, nuclei=tuple(nuclei)),),
        profile=profile,
        details=Details(
            patient_id="TEST-1",
            patient_name="<b>Zoë</b> 李娜",
            birth_date=date(1961, 4, 3),
            accession="C24-1",
            side="Left",
            taken_on=date(2024, 3, 4),
            notes="Synthetic, for tests.",
        ),
        findings=Findings(
            tumour_size_cm=2.5,
            positive_nodes=0,
            confirmed=Confirmation.CANCER,
            pretest_probability=0.3,
            grades=(8, 7, 7, 5, 6, 9, 7, 6, 2),
        ),
    )


if __name__ == "__main__":
    build(FIXTURES / str(FORMAT))
