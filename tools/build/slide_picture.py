"""Takes the manual's picture of a rendered slide in the real window.

xvfb-run -a -s "-screen 0 1366x768x24" python -m tools.build.slide_picture
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from PySide6.QtWidgets import QApplication

from tools.build.samples import SAMPLES
from tools.smear import Debris, Microscope, render
from tools.testing.clinician import at_the_window
from tools.testing.small_slides import write_small_slide
from xcyt.app.desktop.widgets.theme import apply_theme
from xcyt.arrays import Pixels
from xcyt.case import Details

PICTURE = Path(__file__).parents[2] / "docs" / "pictures" / "slide.png"
_UM_PER_PX, _WIDTH_UM, _HEIGHT_UM = 0.4, 1300, 800


def main() -> None:
    application = QApplication([])
    apply_theme(application, dark=False)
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
        user.window.grab().save(str(PICTURE))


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


if __name__ == "__main__":
    main()
