"""Takes the manual's pictures from the real window, on synthetic samples and a rendered slide.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.build.pictures
"""

import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageQt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from tools.build.samples import SAMPLES
from tools.smear import Debris, Microscope, render
from tools.testing.clinician import Clinician, at_the_window, is_busy, until
from tools.testing.small_slides import write_small_slide
from xcyt.app.desktop.dialogs.patient_view import PatientView
from xcyt.app.desktop.widgets.theme import apply_theme
from xcyt.app.report.clinical_report import clinical_report
from xcyt.app.report.document import save_pdf
from xcyt.archive.report import FurtherPage, archived_report
from xcyt.arrays import Pixels
from xcyt.case import BiRads, Category, Details, Examination, Sex
from xcyt.workflows.reporting.patient_result import patient_result

ROOT = Path(__file__).parents[2]
PICTURES = ROOT / "docs" / "pictures"
_GAP_PX = 12
_UM_PER_PX, _WIDTH_UM, _HEIGHT_UM = 0.4, 1300, 800


def main() -> None:
    application = QApplication([])
    apply_theme(application, dark=False)
    PICTURES.mkdir(exist_ok=True)
    _of_a_case()
    _of_a_slide()


def _of_a_case() -> None:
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
        until(lambda: not is_busy(view))
        _save("patient", _picture(user, view))
        view.close()

        report = Path(scratch) / "report.pdf"
        save_pdf(clinical_report(signed, [FurtherPage.STATISTICS, FurtherPage.PROGNOSIS]), report)
        subprocess.run(["pdftoppm", "-r", "80", "-png", report, report.with_suffix("")], check=True)
        _save("report", *map(Image.open, sorted(Path(scratch).glob("report-*.png"))))


def _of_a_slide() -> None:
    with TemporaryDirectory() as scratch, at_the_window(Path(scratch), (1366, 768)) as user:
        path = Path(scratch, "slides", "synthetic.tif")
        user.open(write_small_slide(path, _smear(), label=_label(), um_per_px=_UM_PER_PX))
        details = Details(patient_name="Synthetic slide", patient_id="SAMPLE-4", accession="S-0004")
        user.workspace.apply("Edit details", replace(user.workspace.case, details=details))
        for key in "NYY2":
            user.press(key)
            user.wait()
        user.press("0")
        for _ in range(2):
            user.window.repaint()
            user.wait()
        _save("slide", _picture(user, user.window))


def _smear() -> Pixels:
    """Benign sheets, among which lie two groups of cancer cells."""
    size: dict[str, Any] = {"width_um": _WIDTH_UM, "height_um": _HEIGHT_UM}
    cancer = replace(SAMPLES["malignant"][0], nuclei=36, cluster_size=18, single=0, **size)
    benign = replace(
        SAMPLES["benign"][0], nuclei=900, admixed=(cancer,), debris=Debris(red_cells=300), **size
    )
    return render(benign, Microscope(um_per_px=_UM_PER_PX), 3).pixels


def _label() -> Pixels:
    label = np.full((240, 300, 3), 250, np.uint8)
    for line, words in enumerate(("S-0004", "SYNTH.")):
        cv2.putText(
            label, words, (18, 100 + 90 * line), cv2.FONT_HERSHEY_DUPLEX, 2.2, (20, 20, 20), 5
        )
    return label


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
