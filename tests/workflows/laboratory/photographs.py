"""Pictures from one rendered laboratory, made once for all the tests that set it up."""

import shutil
from functools import cache

from PIL import Image

from tools.smear import Microscope, render
from tools.testing.specimens import specimens
from xcyt.archive.follow_up import Confirmed
from xcyt.diagnosis.profile import Profile
from xcyt.workflows.laboratory import profiles
from xcyt.workflows.laboratory.references import add_folder

MICROSCOPE = Microscope(um_per_px=0.45)


@cache
def picture(kind, number):
    specimen, seed = specimens(kind, number + 1, seed=3)[number]
    return render(specimen, MICROSCOPE, seed)[0]


def set_up(archive, folder, *, benign=9, cancers=9):
    """The profile Room 2, made from folders of so many of the laboratory's pictures."""
    profile = profiles.create(archive, Profile(name="Room 2"))
    for diagnosis, count in zip(Confirmed, (benign, cancers), strict=True):
        if count:
            cases = folder_of(folder / diagnosis, diagnosis.value, range(count))
            profile = add_folder(archive, profile, cases, diagnosis).profile
    return profile


def folder_of(path, kind, numbers):
    """A folder of the laboratory's pictures, whose names could identify a patient."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    for number in numbers:
        Image.fromarray(picture(kind, number)).save(path / f"Zoë {number}.png", compress_level=0)
    return path
