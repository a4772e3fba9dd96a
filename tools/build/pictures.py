"""Takes the manual's pictures from the real window, on the synthetic samples.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.build.pictures
"""

import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageQt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from tools.testing.clinician import Clinician, at_the_window
from xcyt.app.desktop.dialogs.patient_view import PatientView
from xcyt.app.desktop.widgets.theme import apply_theme
from xcyt.app.report.clinical_report import clinical_report
from xcyt.app.report.document import save_pdf
from xcyt.archive.report import FurtherPage, archived_report
from xcyt.case import BiRads, Category, Details, Examination, Sex
from xcyt.workflows.reporting.patient_result import patient_result

ROOT = Path(__file__).parents[2]
PICTURES = ROOT / "docs" / "pictures"
_GAP_PX = 12


def main() -> None:
    application = QApplication([])
    apply_theme(application, dark=False)
    PICTURES.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch, at_the_window(Path(scratch), (1366, 768)) as user:
        window, workspace = user.window, user.workspace
        _enter_samples(user)
        _save("window", _picture(user, window))
        tabs = []
        for place in (1, 2, 3):
            window.tabs.setCurrentIndex(place)
            tabs.append(_picture(user, window.tabs))
        _save("tabs", *tabs)

        user.press("Alt+5")
        _save("editor", _picture(user, window))

        case, model = workspace.case, workspace.model
        workspace.archive.sign(case, category=Category.MALIGNANT, signer="(signer)", model=model)
        workspace.reload()
        signed = archived_report(workspace.archive, case.id)
        view = PatientView(patient_result(signed), window)
        view.show()
        view.resize(1366, 768)
        _save("patient", _picture(user, view))
        view.close()

        report = Path(scratch) / "report.pdf"
        save_pdf(clinical_report(signed, [FurtherPage.STATISTICS, FurtherPage.PROGNOSIS]), report)
        subprocess.run(["pdftoppm", "-r", "80", "-png", report, report.with_suffix("")], check=True)
        _save("report", *map(Image.open, sorted(Path(scratch).glob("report-*.png"))))


def _enter_samples(user: Clinician) -> None:
    for number, name in enumerate(("benign", "borderline", "malignant"), start=1):
        user.open(ROOT / "sample_images" / f"{name}.png")
        details = Details(
            patient_name=f"Synthetic sample {number}",
            patient_id=f"SAMPLE-{number}",
            accession=f"S-000{number}",
            side="Left",
            sex=Sex.FEMALE,
            requester="(requester)",
            history="A firm mass of 2 cm.",
            examination=Examination.SUSPICIOUS,
            imaging=BiRads.HIGHLY_SUGGESTIVE,
        )
        user.workspace.apply("Edit details", replace(user.workspace.case, details=details))
    user.workspace.review(True)
    user.press("O")


def _picture(user: Clinician, widget: QWidget) -> Image.Image:
    QTest.qWait(200)
    user.wait_for_charts()
    return ImageQt.fromqimage(widget.grab().toImage())


def _save(name: str, *parts: Image.Image) -> None:
    """Side by side."""
    width = sum(part.width + _GAP_PX for part in parts) - _GAP_PX
    whole, left = Image.new("RGB", (width, max(part.height for part in parts)), "#dde2e9"), 0
    for part in parts:
        whole.paste(part, (left, 0))
        left += part.width + _GAP_PX
    whole.save(PICTURES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
