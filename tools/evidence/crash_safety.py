"""Kills a process at random moments while it edits, and checks that no shown edit is lost.

python -m tools.evidence.crash_safety --kills 200
"""

import argparse
import multiprocessing
import tempfile
import time
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from tools.testing.random_cases import digest, random_case, random_edit
from xcyt.archive.store import Archive, Status
from xcyt.assessment.model import shipped_model
from xcyt.case import Case, Category

_LONGEST_SECONDS = 0.08


def edit_until_killed(home: Path, case_id: str, seed: int, pipe: Connection) -> None:
    """Announce each state before it is committed, and again when a window would show it."""
    random = np.random.default_rng(seed)
    archive = Archive(home)
    stored = archive.load(case_id)
    case, status = stored.case, stored.status
    earlier: list[Case] = [case]
    pipe.send((digest(case), status))
    while True:
        choice = random.random()
        if status is Status.SIGNED:
            status = Status.AMENDING
            pipe.send(("begun", (digest(case), status)))
            archive.amend(case_id, "A second look")
        elif choice < 0.02 and case.category and case.reviewed:
            status = Status.SIGNED
            pipe.send(("begun", (digest(case), status)))
            case = archive.sign(
                case, category=case.category, signer="Tester", model=stored.model
            ).case
        else:
            undone = earlier[random.integers(len(earlier))]
            after = undone if choice > 0.85 else random_edit(case, random)
            pipe.send(("begun", (digest(after), status)))
            archive.save(case, after)
            case = after
            earlier.append(case)
        pipe.send(("shown", None))


def survive(home: Path, kills: int, seed: int) -> Counter[str]:
    """Where the kills fell. Raises AssertionError at the first that loses anything."""
    random = np.random.default_rng(seed)
    with Archive(home) as archive:
        case = random_case(random, nuclei=30, patient_id="P1")
        archive.save(None, case)
        archive.sign(case, category=Category.BENIGN, signer="Tester", model=shipped_model())
    # Children of a server that has made the imports start in milliseconds.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["xcyt.archive.store", "tools.testing.random_cases", "tifffile"])
    outcomes: Counter[str] = Counter()
    for _ in range(kills):
        ours, theirs = context.Pipe(duplex=False)
        arguments = (home, case.id, int(random.integers(2**32)), theirs)
        child = context.Process(target=edit_until_killed, args=arguments)
        child.start()
        theirs.close()
        # The clock starts once an edit has been shown, however slow the machine.
        shown, begun = ours.recv(), None
        first_edit = [ours.recv(), ours.recv()]
        time.sleep(random.uniform(0, _LONGEST_SECONDS))
        assert child.is_alive(), "the editing process failed by itself"
        child.kill()
        child.join()
        for kind, state in first_edit + _remaining(ours):
            shown, begun = (begun, None) if kind == "shown" else (shown, state)
            outcomes["edits shown"] += kind == "shown"
        with Archive(home) as archive:
            archive.database.check()
            stored = archive.load(case.id)
            for version in range(1, stored.signature.version + 1 if stored.signature else 1):
                archive.signed_version(case.id, version)
        found = (digest(stored.case), stored.status)
        assert found in (shown, begun), "an edit that had been shown is lost"
        when = "between edits" if begun is None else "during a save"
        outcomes[f"killed {when}"] += 1
    return outcomes


def _remaining(pipe: Connection) -> list[tuple[str, object]]:
    messages = []
    with pipe:
        while True:
            try:
                messages.append(pipe.recv())
            except EOFError:
                return messages


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for outcome, count in sorted(survive(Path(folder), options.kills, options.seed).items()):
            print(f"{outcome}: {count}")
    print("nothing lost")
