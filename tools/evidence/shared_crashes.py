"""Clients edit and sign the same cases on a server, while they and it are killed at random.

    python -m tools.evidence.shared_crashes --clients 10 --kills 100

Each edit adds a word of its own to the case's notes, so one that is lost or made twice shows.
"""

import argparse
import json
import multiprocessing
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from tools.testing.random_cases import digest, random_case, random_edit
from tools.testing.server import Server
from xcyt.archive.backups.verify import verify
from xcyt.archive.errors import ConflictError, ConnectionLostError, LockedError
from xcyt.archive.store import Archive, Status
from xcyt.case import Category

_SERVERS_SHARE = 0.3
_Log = Callable[..., None]


def work_until_killed(address: str, ids: list[str], seed: int, log_file: Path) -> None:
    """Log each edit before it is sent, and again once the archive has acknowledged it."""
    random = np.random.default_rng(seed)
    descriptor = os.open(log_file, os.O_WRONLY | os.O_APPEND)

    def log(*entry: object) -> None:
        os.write(descriptor, json.dumps(entry).encode() + b"\n")

    archive = None
    for step in count():
        try:
            archive = archive or Archive(log_file.parent, address=address)
            _one_step(archive, ids[random.integers(len(ids))], f"{seed}-{step}", random, log)
        except (ConflictError, LockedError):
            log("refused")
        except ConnectionLostError:
            log("disconnected")
            time.sleep(0.1)


def _one_step(
    archive: Archive, case_id: str, word: str, random: np.random.Generator, log: _Log
) -> None:
    stored, signs = archive.load(case_id), archive.people.me().role.signs
    case = stored.case
    if stored.status is Status.SIGNED:
        if signs:
            archive.amend(case_id, word)
            log("amended", case_id, word)
    elif random.random() < 0.2:
        if not signs:
            archive.propose(case, Category.ATYPICAL)
            return
        signed = archive.sign(case, category=Category.ATYPICAL, model=stored.model)
        assert signed.signature
        log("signed", case_id, signed.signature.version, digest(signed.case))
    else:
        after = random_edit(case, random)
        after = replace(after, details=replace(after.details, notes=f"{case.details.notes} {word}"))
        log("sent", case_id, word, digest(after.fields))
        while True:
            try:
                archive.save(case, after)
                break
            except ConnectionLostError:
                log("disconnected")
                time.sleep(0.1)
        log("edited", case_id, word)


def survive(server: Server, *, clients: int, kills: int, seed: int) -> Counter[str]:
    """What happened, and how often. Raises AssertionError if anything acknowledged is lost."""
    random, outcomes = np.random.default_rng(seed), Counter[str]()
    with (
        tempfile.TemporaryDirectory() as name,
        Archive(Path(name), address=server.address()) as own,
    ):
        cases = [random_case(random, 12, patient_id=f"P{n}") for n in range(clients)]
        for case in cases:
            own.save(None, case)
        (log_file := Path(name) / "log").touch()
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            ["tools.testing.server", "xcyt.archive.database.postgres", "tifffile"]
        )
        seeds = count(1000 * seed + 1)

        def start(number: int) -> Any:
            address = server.address("trainee" if number % 3 == 2 else "pathologist")
            arguments = (address, [case.id for case in cases], next(seeds), log_file)
            (client := context.Process(target=work_until_killed, args=arguments)).start()
            return client

        running = [start(number) for number in range(clients)]
        try:
            for kill in range(kills):
                _wait_for_edits(log_file, clients, running)
                time.sleep(random.uniform(0, 0.05))
                if kill == 0 or random.random() < _SERVERS_SHARE:
                    server.stop()
                    server.start()
                    outcomes["server killed"] += 1
                else:
                    running[number := int(random.integers(clients))].kill()
                    running[number].join()
                    running[number] = start(number)
                    outcomes["client killed"] += 1
            _wait_for_edits(log_file, clients, running)
        finally:
            for client in running:
                client.kill()
                client.join()
        entries = [json.loads(line) for line in log_file.read_text().splitlines()]
        _check(own, entries)
    return outcomes + Counter(entry[0] for entry in entries)


def _wait_for_edits(log_file: Path, edits: int, running: list[Any]) -> None:
    """Until so many more have been acknowledged, however slow the machine."""
    wanted = log_file.read_bytes().count(b'"edited"') + edits
    while log_file.read_bytes().count(b'"edited"') < wanted:
        assert all(client.is_alive() for client in running), "a client failed by itself"
        time.sleep(0.02)


def _check(archive: Archive, entries: list[list[Any]]) -> None:
    assert not verify(archive).faults
    cases = {case_id: archive.load(case_id).case for case_id in archive.search()}
    words = {case_id: case.details.notes.split() for case_id, case in cases.items()}
    reasons = {case_id: [event.note for event in archive.history(case_id)] for case_id in cases}
    assert all(len(each) == len(set(each)) for each in words.values()), "an edit was made twice"
    for entry in entries:
        match entry:
            case ["edited", case_id, word]:
                assert word in words[case_id], "an edit is lost"
            case ["sent", case_id, word, fields] if words[case_id][-1:] == [word]:
                assert digest(cases[case_id].fields) == fields, "an edit is stored in part"
            case ["amended", case_id, word]:
                assert word in reasons[case_id], "an amendment is lost"
            case ["signed", case_id, version, whole]:
                signed = archive.signed_version(case_id, version)[0]
                assert digest(signed) == whole, "a signed version has changed"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=10)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    with Server() as cluster:
        cluster.new_archive()
        for outcome, times in sorted(survive(cluster, **vars(parser.parse_args())).items()):
            print(f"{outcome}: {times}")
    print("nothing lost")
