"""Each act that a role may not do is refused by Xcyt, and by the server to a plain SQL client."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psycopg
import pytest

from tools.testing.orders import order
from tools.testing.random_cases import random_case
from xcyt.archive.backups.backup import back_up, restore
from xcyt.archive.database import tables
from xcyt.archive.encoding import pack
from xcyt.archive.erasure import empty_bin, erase_patient
from xcyt.archive.errors import ConflictError, NotAllowedError
from xcyt.archive.exchange.folders import Folders, save_folders
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.in_use import current_model
from xcyt.archive.people import Person, Role
from xcyt.archive.signature import Letterhead, Opinion
from xcyt.archive.store import Archive
from xcyt.case import Category
from xcyt.diagnosis.profile import Profile
from xcyt.errors import InputError
from xcyt.workflows.exchange.delivery import send_again
from xcyt.workflows.exchange.inbox import receive

TRAINEE, BOTH = ("trainee",), ("trainee", "pathologist")


@pytest.fixture(scope="module")
def laboratory(cluster, tmp_path_factory):
    """One archive for all the refusals, with a case in each status whose id is that status."""
    cluster.new_archive()
    folder, random = tmp_path_factory.mktemp("laboratory"), np.random.default_rng(0)
    with Archive(folder / "home", address=cluster.address("pathologist")) as archive:
        archive.profiles.put(Profile(name="Bench"))
        archive.set_letterhead(Letterhead(laboratory="Ours"))
        for status in ("draft", "binned", "signed", "amending", "voided"):
            archive.save(None, case := replace(random_case(random, patient_id=status), id=status))
            if status not in ("draft", "binned"):
                signed = archive.sign(
                    case, category=Category.BENIGN, model=archive.models.current()
                )
        archive.bin("binned")
        archive.amend("amending", "A reason")
        archive.void("voided", "A reason")
        archive.add_opinion("signed", Category.BENIGN)
        archive.add_addendum("signed", "Later")
        archive.record_blind_read("draft", Category.BENIGN, signed.assessment())
        receive(archive, [order().encode(), b"junk"], "orders.hl7")
        save_folders(archive.home, archive.database, Folders(), sending=True)
        send_again(archive, "signed")
        back_up(archive, folder / "backup")
    with Archive(folder / "home", address=cluster.address()) as archive:
        archive.set_setting("theme", "Dark")
        with archive.database.writing() as db:
            db.run("INSERT INTO lost_reports VALUES ('p', 'c1', '', 'ID', 'benign')")
    return SimpleNamespace(
        database=cluster.database, backup=folder / "backup", signature=signed.signature
    )


@pytest.fixture
def unchanged(cluster, laboratory):
    """The server, whose every row must be the same after the test as before it."""

    def rows():
        with cluster.connect("superuser") as db:
            return [
                sorted(db.execute(f"SELECT t::text FROM {t} t")) for t in tables.metadata.tables
            ]

    cluster.database = laboratory.database
    before = rows()
    yield cluster
    assert rows() == before


def sign_the_draft(archive):
    stored = archive.load("draft")
    archive.sign(stored.case, category=Category.BENIGN, model=stored.model)


THROUGH_XCYT = {
    "sign": (TRAINEE, sign_the_draft),
    "amend": (TRAINEE, lambda a: a.amend("signed", "Why")),
    "discard": (TRAINEE, lambda a: a.discard_amendment("amending")),
    "void": (TRAINEE, lambda a: a.void("signed", "Why")),
    "follow up": (TRAINEE, lambda a: a.set_follow_up("signed", FollowUp(note="Seen"))),
    "put a profile": (TRAINEE, lambda a: a.profiles.put(Profile(name="Mine"))),
    "remove a profile": (TRAINEE, lambda a: a.profiles.remove("Bench")),
    "adopt": (TRAINEE, lambda a: a.models.adopt(a.models.current().named("mine"))),
    "letterhead": (TRAINEE, lambda a: a.set_letterhead(Letterhead())),
    "erase": (BOTH, lambda a: erase_patient(a, "signed")),
    "empty the bin": (BOTH, lambda a: empty_bin(a, ["binned"])),
    "promote": (BOTH, lambda a: a.people.put(replace(a.people.me(), role=Role.ADMINISTRATOR))),
    "rename": (BOTH, lambda a: a.people.put(replace(a.people.me(), name="Tester"))),
    "add a person": (BOTH, lambda a: a.people.put(Person(login="stranger"))),
    "remove a person": (BOTH, lambda a: a.people.remove("administrator")),
}


@pytest.mark.parametrize(
    ("role", "act"), [(role, act) for act, (roles, _) in THROUGH_XCYT.items() for role in roles]
)
def test_xcyt_refuses(unchanged, role, act):
    with (
        Archive(address=unchanged.address(role)) as archive,
        pytest.raises(NotAllowedError, match=f"Only an? .*; {role} is a {role}"),
    ):
        THROUGH_XCYT[act][1](archive)


@pytest.mark.parametrize("role", BOTH)
def test_only_an_administrator_restores(unchanged, laboratory, role, monkeypatch):
    monkeypatch.setenv("XCYT_DATABASE", unchanged.address(role))
    with pytest.raises(NotAllowedError, match="restore"):
        restore(laboratory.backup)


NOW = "to_json(now()) #>> '{}'"
LINE = "INSERT INTO history VALUES ('{}', {}, {}, {}, '{}', '', NULL)"
FREEZE = """INSERT INTO versions SELECT case_id, 1, patient_key, images, profile, content,
    nucleus_keys FROM versions WHERE case_id = 'draft'"""
THROUGH_SQL = [
    (TRAINEE, FREEZE),
    (TRAINEE, LINE.format("draft", 99, NOW, "session_user", "signed")),
    (TRAINEE, "UPDATE cases SET follow_up = '' WHERE id = 'signed'"),
    (TRAINEE, "DELETE FROM profiles"),
    (TRAINEE, "UPDATE profiles SET name = 'Mine'"),
    (TRAINEE, "DELETE FROM choices"),
    (TRAINEE, "INSERT INTO choices SELECT 'Model', digest FROM documents LIMIT 1"),
    # Statuses, with no signature, or no line of history, or out of their order.
    (BOTH, "UPDATE cases SET status = 'signed' WHERE id = 'draft'"),
    (BOTH, "UPDATE cases SET status = 'signed' WHERE id = 'amending'"),
    (BOTH, "UPDATE cases SET status = 'amending' WHERE id = 'signed'"),
    (BOTH, "UPDATE cases SET status = 'voided' WHERE id = 'signed'"),
    (BOTH, "UPDATE cases SET status = 'signed' WHERE id = 'voided'"),
    (BOTH, "UPDATE cases SET status = 'draft' WHERE id = 'signed'"),
    (BOTH, "UPDATE cases SET status = 'binned' WHERE id = 'amending'"),
    (BOTH, "INSERT INTO cases (id, status) VALUES ('new', 'signed')"),
    # A signed version and all that it is made of.
    (BOTH, "UPDATE cases SET patient_name = 'Other' WHERE id = 'signed'"),
    (BOTH, "UPDATE cases SET patient_key = 'other' WHERE id = 'amending'"),
    (BOTH, "UPDATE cases SET reason = 'Another' WHERE id = 'voided'"),
    (BOTH, "UPDATE cases SET id = 'other' WHERE id = 'draft'"),
    (BOTH, "UPDATE versions SET content = '' WHERE case_id = 'signed' AND number = 0"),
    (BOTH, "UPDATE versions SET content = '' WHERE case_id = 'amending' AND number = 1"),
    (BOTH, "UPDATE versions SET number = 2 WHERE case_id = 'amending' AND number = 0"),
    (BOTH, "UPDATE nuclei SET record = '' WHERE case_id = 'amending'"),
    (BOTH, "DELETE FROM nuclei WHERE case_id = 'amending'"),
    (BOTH, "DELETE FROM pictures WHERE case_id = 'signed'"),
    (BOTH, "UPDATE signatures SET last_nucleus = 0"),
    (BOTH, "UPDATE documents SET json = ''"),
    (BOTH, "INSERT INTO documents VALUES ('a hash yet to be used', 'Model', '')"),
    (BOTH, "UPDATE images SET file = ''"),
    (BOTH, "UPDATE images SET file = '', digest = encode(sha256(''), 'hex')"),
    # The history, and other people.
    (BOTH, "UPDATE history SET note = ''"),
    (BOTH, LINE.format("draft", 99, NOW, "'administrator'", "edited")),
    (BOTH, LINE.format("draft", 99, "'2020-01-01T00:00:00+00:00'", "session_user", "edited")),
    (BOTH, LINE.format("draft", 0, NOW, "session_user", "edited")),
    (BOTH, "UPDATE opinions SET opinion = ''"),
    (BOTH, "UPDATE addenda SET addendum = ''"),
    (BOTH, "INSERT INTO addenda SELECT 'voided', 1, addendum FROM addenda"),
    (TRAINEE, "INSERT INTO addenda SELECT case_id, 2, addendum FROM addenda"),
    (BOTH, "UPDATE blind_reads SET record = ''"),
    (BOTH, "INSERT INTO blind_reads SELECT case_id, 2, record FROM blind_reads"),
    (BOTH, "UPDATE cases SET proposed_by = 'administrator' WHERE id = 'draft'"),
    (BOTH, "UPDATE people SET role = 'administrator' WHERE login = session_user"),
    (BOTH, "UPDATE people SET name = 'Tester' WHERE login = session_user"),
    (BOTH, "INSERT INTO people VALUES ('stranger', '', 'administrator')"),
    (BOTH, "UPDATE settings SET value = '' WHERE account = 'administrator'"),
    (BOTH, "UPDATE settings SET account = session_user WHERE account = 'administrator'"),
    # Erasing, and taking the rules away.
    *(
        (BOTH, f"DELETE FROM {table}")
        for table in tables.metadata.tables
        if table not in ("profiles", "choices", "scans", "set_aside", "lost_reports")
    ),
    (TRAINEE, "DELETE FROM lost_reports"),
    (BOTH, "UPDATE lost_reports SET category = 'malignant'"),
    (BOTH, "INSERT INTO lost_reports VALUES ('signed', 'signed', '', 'ID', 'benign')"),
    (TRAINEE, "DELETE FROM set_aside"),
    (BOTH, "UPDATE set_aside SET message = ''"),
    (BOTH, "UPDATE set_aside SET id = 'another'"),
    (BOTH, "TRUNCATE history"),
    (BOTH, "DROP TABLE history"),
    (BOTH, "ALTER TABLE history DISABLE TRIGGER guard"),
    (BOTH, "SET session_replication_role = replica"),
    (BOTH, "SET ROLE administrator"),
    (BOTH, "CREATE OR REPLACE FUNCTION my_role() RETURNS text RETURN 'administrator'"),
    (
        BOTH,
        """CREATE TEMPORARY TABLE people AS SELECT session_user login, 'administrator' AS role;
        DELETE FROM xcyt.history""",
    ),
]


@pytest.mark.parametrize("role", BOTH)
def test_the_server_refuses(unchanged, role):
    allowed = []
    with unchanged.connect(role) as db:
        for statement in (statement for roles, statement in THROUGH_SQL if role in roles):
            try:
                db.execute(statement)
                allowed.append(statement)
            except psycopg.errors.InsufficientPrivilege:
                pass
    assert allowed == []


@pytest.mark.parametrize(
    ("role", "forged", "refusal"),
    [
        ("trainee", {}, "Only a pathologist"),
        ("pathologist", {"signer": "Tester"}, "another name"),
        ("pathologist", {"account": "administrator"}, "another's login"),
        ("pathologist", {}, None),
    ],
)
def test_the_server_checks_whose_signature_it_is(unchanged, laboratory, role, forged, refusal):
    record = pack(replace(laboratory.signature, **forged), without=("assessment", "letterhead"))
    statement = """INSERT INTO signatures SELECT 'draft', 1, model, letterhead, %s, assessment, 3
        FROM signatures LIMIT 1"""
    with closing(unchanged.connect(role)) as db:
        db.execute("BEGIN")
        if role == "pathologist":
            db.execute(FREEZE)
        if refusal is None:
            assert db.execute(statement, [record]).rowcount == 1
        else:
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match=refusal):
                db.execute(statement, [record])


def test_the_server_checks_whose_opinion_it_is(unchanged, laboratory):
    time = laboratory.signature.time
    forged = Opinion(author="Tester", account="trainee", time=time, category=Category.BENIGN)
    with unchanged.connect("trainee") as db, pytest.raises(psycopg.Error, match="another name"):
        db.execute("INSERT INTO opinions VALUES ('draft', 1, %s)", [pack(forged)])


def test_a_login_with_no_role_sees_and_changes_nothing(unchanged, monkeypatch):
    monkeypatch.setenv("XCYT_DATABASE", unchanged.address("stranger"))
    for opening in (Archive, current_model):
        with pytest.raises(NotAllowedError, match="stranger has no role"):
            opening()
    with unchanged.connect("stranger") as db:
        for table in tables.metadata.tables:
            assert db.execute(f"SELECT * FROM {table}").fetchall() == []
            assert db.execute(f"DELETE FROM {table}").rowcount == 0
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            db.execute("INSERT INTO cases (id, status) VALUES ('new', 'draft')")


def test_outlines_swapped_through_sql_are_not_signed_unseen(server, login, random):
    pathologist = login("pathologist")
    pathologist.save(None, case := random_case(random, patient_id="P1"))
    with server.connect("trainee") as db:
        db.execute("DELETE FROM nuclei WHERE number = 1")
        db.execute("INSERT INTO nuclei SELECT case_id, 1, record FROM nuclei WHERE number = 2")
    with pytest.raises(ConflictError, match="from outside"):
        pathologist.sign(case, category=Category.BENIGN, model=pathologist.models.current())


def test_a_change_of_role_binds_a_window_that_is_open(login, random):
    administrator, other = login("administrator"), login("pathologist")
    other.save(None, case := random_case(random, patient_id="P1"))
    other.assign(case.id, "pathologist")
    administrator.people.put(replace(other.people.me(), role=Role.TRAINEE))
    with pytest.raises(NotAllowedError, match="Only a pathologist"):
        other.sign(case, category=Category.BENIGN, model=other.models.current())
    administrator.people.remove("pathologist")
    for act in (other.people.me, lambda: other.bin(case.id)):
        with pytest.raises(NotAllowedError, match="no role"):
            act()
    assert (other.search(), administrator.search(assignee="")) == ([], [case.id])


def test_a_second_administrator_erases_and_restores_but_people_stay(
    server, login, random, tmp_path, monkeypatch
):
    login("administrator").people.put(Person(login="stranger", name="Second"))
    second = login("stranger")
    second.save(None, case := random_case(random, patient_id="P1"))
    back_up(second, tmp_path / "backup")
    second.people.remove("trainee")
    erase_patient(second, "P1")
    assert second.search() == []
    monkeypatch.setenv("XCYT_DATABASE", server.address("stranger"))
    restore(tmp_path / "backup")
    assert second.search() == [case.id]
    assert "trainee" not in [person.login for person in second.people.all()]


@pytest.mark.parametrize(
    ("person", "cause"),
    [
        (Person(login="absent"), "no login"),
        (Person(login="superuser", role=Role.TRAINEE), "owns"),
        (Person(login="administrator", role=Role.PATHOLOGIST), "owns"),
    ],
)
def test_no_role_is_given_that_the_server_could_not_enforce(unchanged, person, cause):
    with Archive(address=unchanged.address()) as archive, pytest.raises(InputError, match=cause):
        archive.people.put(person)
