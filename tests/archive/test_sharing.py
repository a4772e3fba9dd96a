"""Several people at one archive."""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psycopg
import pytest

from tools.evidence.shared_crashes import survive
from tools.testing.random_cases import digest, random_case, random_edit
from tools.testing.server import PASSWORD
from xcyt.archive import location, versions, watched_connection
from xcyt.archive.case_file import export_case, import_case
from xcyt.archive.database.postgres import create_archive
from xcyt.archive.database.transactions import Transaction
from xcyt.archive.errors import (
    ConflictError,
    ConnectionLostError,
    LoginError,
    NotAllowedError,
    NotPreparedError,
)
from xcyt.archive.in_use import current_model, stored_profiles
from xcyt.archive.people import Person, Role
from xcyt.archive.store import Archive, Status
from xcyt.case import Category
from xcyt.diagnosis.profile import Profile
from xcyt.errors import InputError


def test_a_trainees_proposal_is_countersigned(login, random):
    trainee, pathologist = login("trainee"), login("pathologist")
    trainee.save(None, case := random_case(random, 12, patient_id="P1"))
    assert trainee.propose(case, Category.ATYPICAL).proposed_by == "trainee"
    assert pathologist.search(awaiting=True) == [case.id]
    pathologist.return_proposal(case.id, "Outline more nuclei")
    assert (trainee.search(awaiting=True), trainee.search(assignee="trainee")) == ([], [case.id])
    trainee.propose(trainee.load(case.id).case, Category.BENIGN)
    trainee.assign(case.id, "pathologist")
    (entry,) = pathologist.entries(pathologist.search(assignee="pathologist"))
    assert (entry.proposed_by, entry.category, entry.status) == ("trainee", "benign", Status.DRAFT)

    stored = pathologist.load(case.id)
    signature = pathologist.sign(
        stored.case, category=Category.BENIGN, model=stored.model
    ).signature
    names = (signature.account, signature.signer, signature.drafted_by)
    assert names == ("pathologist", "Test pathologist", "Test trainee")
    assert trainee.search(awaiting=True) == []
    assert [(event.account, event.what) for event in trainee.history(case.id)[1:]] == [
        ("trainee", "Proposed for countersignature"),
        ("pathologist", "Proposal returned"),
        ("trainee", "Proposed for countersignature"),
        ("trainee", "Assigned"),
        ("pathologist", "Signed version 1"),
    ]
    with pytest.raises(InputError, match="not one of"):
        trainee.assign(case.id, "stranger")


def test_a_second_persons_edit_is_neither_merged_nor_lost(login, random):
    first, second = login("pathologist"), login("trainee")
    first.save(None, ours := random_case(random))
    theirs = second.load(ours.id).case
    first.save(ours, ours := ours.with_fields(()))
    refused = replace(theirs, details=replace(theirs.details, notes="An hour's work"))
    with pytest.raises(ConflictError, match=r"by Test pathologist at \d\d:\d\d"):
        second.save(theirs, refused)
    copy = second.save_copy(refused)
    assert digest(first.load(ours.id).case) == digest(ours)
    assert digest(replace(first.load(copy.id).case, id=ours.id)) == digest(refused)


def test_two_people_cannot_sign_copies_of_one_specimen_at_once(login, random, monkeypatch):
    first, second, freeze = login("pathologist"), login("administrator"), versions.freeze
    first.save(None, case := random_case(random, 12, patient_id="P1", accession="C24-1"))
    copy, model = second.save_copy(case), first.models.current()
    rivals = []

    def let_the_other_begin(db, *signed):
        monkeypatch.setattr(versions, "freeze", freeze)
        rivals.append(pool.submit(second.sign, copy, category=Category.MALIGNANT, model=model))
        while not (rivals[0].done() or db.first("SELECT 1 FROM pg_locks WHERE NOT granted")):
            pass
        freeze(db, *signed)

    monkeypatch.setattr(versions, "freeze", let_the_other_begin)
    with ThreadPoolExecutor() as pool:
        first.sign(case, category=Category.BENIGN, model=model)
    with pytest.raises(InputError, match="already has a signed report"):
        rivals[0].result()


def test_the_change_token_follows_every_commit(archive, draft):
    case = draft()
    with Archive() as other:
        tokens = [other.change_token()]
        for change in (draft, lambda: archive.bin(case.id), lambda: other.recover(case.id)):
            change()
            tokens.append(other.change_token())
        assert len(set(tokens)) == 4
        # A server counts its other databases' commits too.
        assert archive.shared or other.change_token() == tokens[-1]


def test_preferences_are_each_persons_own(login):
    trainee, pathologist = login("trainee"), login("pathologist")
    trainee.set_setting("theme", "Dark")
    assert (trainee.setting("theme"), pathologist.setting("theme")) == ("Dark", None)


def test_an_opinion_by_login_attaches_to_the_signed_case(login, random):
    owner, other = login("administrator"), login("pathologist")
    owner.save(None, case := random_case(random, patient_id="P1"))
    signed = owner.sign(case, category=Category.BENIGN, model=owner.models.current())
    other.add_opinion(case.id, Category.ATYPICAL, "Some crowding")
    (opinion,) = owner.opinions(case.id)
    assert (opinion.author, opinion.comment) == ("Test pathologist", "Some crowding")
    assert owner.load(case.id).signed_as_is == signed.signature


@pytest.mark.parametrize("identifiers", [False, True])
def test_an_opinion_by_case_file_returns_to_the_original(archive, draft, tmp_path, identifiers):
    case, _ = draft(), draft()
    export_case(archive, case.id, tmp_path / "asked", identifiers=False)
    with Archive(tmp_path / "elsewhere") as consultant:
        asked = consultant.load(import_case(consultant, tmp_path / "asked").case_id)
        noted = replace(asked.case, details=replace(asked.case.details, notes="Bare nuclei"))
        consultant.save(asked.case, noted)
        consultant.sign(noted, category=Category.SUSPICIOUS, model=asked.model, signer="Consultant")
        export_case(consultant, noted.id, tmp_path / "answer", identifiers=identifiers)
    for words in ("suspicious, by Consultant", "already"):
        imported = import_case(archive, tmp_path / "answer")
        assert (imported.case_id, imported.attached) == (case.id, True)
        assert words in imported.summary
    (opinion,) = archive.opinions(case.id)
    assert (opinion.from_file, opinion.comment) == (True, "Bare nuclei" * identifiers)
    assert (len(archive.search()), digest(archive.load(case.id).case)) == (2, digest(case))
    with Archive(tmp_path / "a third laboratory") as third:
        assert not import_case(third, tmp_path / "answer").attached


def test_a_lost_connection_is_said_and_needs_no_restart(server, login, random):
    archive = login("trainee")
    archive.save(None, case := random_case(random))
    server.stop()
    for act in (archive.change_token, archive.search, lambda: archive.save(case, case)):
        with pytest.raises(ConnectionLostError, match="no connection"):
            act()
    server.start()
    archive.save(case, case := random_edit(case, random))
    assert digest(archive.load(case.id).case) == digest(case)


def test_a_server_that_hangs_is_given_up_and_needs_no_restart(server, random, monkeypatch):
    monkeypatch.setattr(watched_connection, "QUIET_SECONDS", 0.2)
    with Archive(address=f"{server.address()}?connect_timeout=2") as archive:
        archive.save(None, case := random_case(random))
        with server.hung(), pytest.raises(ConnectionLostError, match="no connection"):
            archive.search()
        archive.save(case, case := random_edit(case, random))
        assert digest(archive.load(case.id).case) == digest(case)


def test_a_slow_statement_is_waited_for_but_not_for_ever(server, login, monkeypatch):
    monkeypatch.setattr(watched_connection, "QUIET_SECONDS", 0.1)
    with login("trainee").database.connection() as db:
        assert db.value("SELECT 1 FROM pg_sleep(0.6)") == 1
        monkeypatch.setattr(watched_connection, "MOST_SECONDS", 0.3)
        with server.hung(logins_too=False), pytest.raises(ConnectionLostError, match="stopped"):
            db.value("SELECT 1")


def test_a_server_that_comes_up_during_a_login_has_not_refused_it(server, login, monkeypatch):
    connection = watched_connection.WatchedConnection
    connect = connection.connect

    def still_starting(*_, **__):
        monkeypatch.setattr(connection, "connect", connect)
        raise psycopg.OperationalError("the database system is starting up")

    monkeypatch.setattr(connection, "connect", still_starting)
    assert login("trainee").search() == []


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("new", [True, False])
def test_a_save_whose_answer_was_lost_can_be_made_again(
    archive, random, monkeypatch, committed, new
):
    run, case = Transaction.run, random_case(random)

    def lose_the_answer(db, statement, rows=None):
        if not (isinstance(statement, str) and statement == "COMMIT"):
            return run(db, statement, rows)
        if committed:
            run(db, statement)
        raise ConnectionLostError("server", "cut")

    archive.keep_image(case.fields[0].field)
    before = None if new else archive.save(None, case) or case
    lost = case.with_nuclei(case.fields[0].id, case.fields[0].nuclei[1:])
    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "run", lose_the_answer)
        with pytest.raises(ConnectionLostError):
            archive.save(before, lost)
    archive.save(before, after := replace(case, reviewed=True))
    assert digest(archive.load(case.id).case) == digest(after)


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_nothing_acknowledged_is_lost_when_clients_and_server_are_killed(server):
    outcomes = survive(server, clients=3, kills=4, seed=1)
    assert outcomes["edited"] >= 15
    assert min(outcomes["server killed"], outcomes["client killed"]) >= 1


def test_an_empty_database_is_prepared_once_by_its_owner(server):
    server.drop_database()
    server.new_database()
    with pytest.raises(NotPreparedError, match="cases init"):
        Archive(address=server.address())
    with pytest.raises(NotAllowedError, match="permission denied"):
        create_archive(server.address("trainee"))
    assert create_archive(server.address(), "First") == "administrator"
    with pytest.raises(InputError, match="already"):
        create_archive(server.address())
    with Archive(address=server.address()) as archive:
        assert archive.people.all() == [Person(login="administrator", name="First")]


def test_a_password_is_the_servers_to_check_and_is_never_kept_or_shown(server, login, home):
    login("administrator").people.put(Person(login="guarded", role=Role.TRAINEE))
    for name, needed in (("guarded", True), ("guarded:wrong%20one", True), ("absent", False)):
        with pytest.raises(LoginError) as refusal:
            Archive(address=server.address(name))
        assert (refusal.value.needs_password, "wrong" in str(refusal.value)) == (needed, False)
    for typed in (server.address("guarded:secret"), server.address() + "?password=secret"):
        assert "secret" not in location.without_password(typed)
        with pytest.raises(InputError, match="password"):
            location.save_address(typed)
    location.save_address(server.address("guarded"))
    location.use_password(server.address("guarded"), PASSWORD)
    with Archive() as archive:
        assert archive.people.me().login == "guarded"
    assert [path.read_text() for path in home.iterdir()] == [server.address("guarded")]
    location.save_address(None)
    assert not location.archive_exists()


def test_a_server_without_the_tls_that_was_asked_for_is_not_said_to_be_away(server):
    with pytest.raises(LoginError, match="does not support SSL"):
        Archive(address=server.address() + "?sslmode=verify-full")


@pytest.mark.parametrize("address", ["mysql://u:secret@127.0.0.1/x", "postgresql://u:secret@[/x"])
def test_what_is_no_address_is_refused_without_being_quoted(address):
    with pytest.raises(InputError, match=r"^The server's address must be like \S+$"):
        Archive(address=address)


def test_the_quick_reader_gives_the_archives_profiles_and_model(archive):
    archive.profiles.put(Profile(name="bench b"))
    archive.profiles.put(Profile(name="Bench A"))
    archive.models.adopt(archive.models.current().named("laboratory"))
    assert [each.name for each in stored_profiles()] == ["Bench A", "bench b"]
    assert current_model() == archive.models.current()


def test_a_profile_changed_by_someone_else_is_not_overwritten(archive):
    archive.profiles.put(first := Profile(name="Bench"))
    archive.profiles.put(replace(first, version=2, um_per_px=0.25), after=first)
    with pytest.raises(ConflictError, match="elsewhere"):
        archive.profiles.put(replace(first, version=2, um_per_px=0.5), after=first)
