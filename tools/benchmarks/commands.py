"""Times the commands that no other part does, once each, from launch to exit.

    XCYT_REFERENCE_DATA=FOLDER python -m tools.benchmarks.commands

The pictures are real ones that no timing was tuned to, and the archive holds 2,000 signed cases.
"""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.benchmarks.timing import XCYT, Timing, show, with_archive_in
from tools.testing.signed_cases import made_up, store
from xcyt.archive.backups.encryption import new_key
from xcyt.archive.store import Archive
from xcyt.case import Category, Details
from xcyt.workflows.analyze import open_fields, outlined_case

_COMMANDS = """
detect aspirate.jpg -o a.geojson
analyze aspirate.jpg --outlines a.geojson --json
analyze aspirate.jpg --report a.pdf
analyze case --json
batch cytology -o a.csv
profiles create Room --benign ucsb/benign --cancers ucsb/malignant
profiles show Room
profiles refresh Room
profiles validate Room --report b.pdf
cases list
cases history C1
cases report C1 -o c.pdf
cases report C1 -o d.pdf --patient
cases hl7 C1 -o a.hl7
cases addendum C1 Reviewed.
cases histology C1 benign
cases export C1 -o a.xcytcase
cases import a.xcytcase
cases csv -o b.csv
cases verify
cases backup a.xcytbackup
cases backup b.xcytbackup --encrypt-to {key}
cases restore b.xcytbackup --key secret.txt
cases erase P1 --yes
users list
train
evaluate
"""


def timings() -> Iterator[Timing]:
    data = Path(os.environ["XCYT_REFERENCE_DATA"]).absolute()
    with TemporaryDirectory() as folder, chdir(folder):
        aspirates = sorted((data / "aspirates").glob("*/*.jpg"))
        shutil.copy(aspirates[0], "aspirate.jpg")
        shutil.copytree(aspirates[0].parent, "case")
        shutil.copytree(data / "cytology/images", "cytology")
        shutil.copytree(data / "laboratories/ucsb", "ucsb")
        with Archive(Path("home").absolute()) as archive:
            store(archive, made_up(2000))
            details = Details(patient_id="P1", accession="C1")
            archive.add(case := replace(outlined_case(open_fields(aspirates)), details=details))
            archive.sign(case, category=Category.BENIGN, model=archive.models.current())
        key = new_key(Path("secret.txt"))
        environment = with_archive_in(Path(folder, "home"))
        for command in _COMMANDS.strip().splitlines():
            arguments = [str(XCYT), *shlex.split(command.format(key=key))]
            start = time.perf_counter()
            subprocess.run(arguments, check=True, capture_output=True, env=environment)
            seconds = time.perf_counter() - start
            yield Timing(work=f"`xcyt {command.format(key='KEY')}`", value=seconds, unit="s")


if __name__ == "__main__":
    show(timings())
