"""Pictures from one rendered laboratory, made once for all the tests that set it up."""

import shutil
from functools import cache

from PIL import Image

from tools.evidence.laboratory_pictures import slides
from tools.smear import Microscope, render

MICROSCOPE = Microscope(um_per_px=0.45)


@cache
def picture(kind, number):
    specimen, seed = slides(kind, number + 1, seed=3)[number]
    return render(specimen, MICROSCOPE, seed)[0]


def folder_of(path, kind, numbers):
    """A folder of the laboratory's pictures, whose names could identify a patient."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    for number in numbers:
        Image.fromarray(picture(kind, number)).save(path / f"Zoë {number}.png", compress_level=0)
    return path
