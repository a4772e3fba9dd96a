"""Several people's windows on one PostgreSQL archive."""

from contextlib import ExitStack
from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QMessageBox

from tools.testing.clinician import Clinician, at_the_window, until
from xcyt.app.desktop.dialogs.cases.colleagues import AssignDialog, OpinionsDialog
from xcyt.app.desktop.dialogs.cases.details import DetailsDialog
from xcyt.app.desktop.dialogs.cases.follow_up import FollowUpDialog
from xcyt.app.desktop.dialogs.cases.sign_off import ReturnDialog, SignOffDialog
from xcyt.app.desktop.dialogs.people import PeopleDialog
from xcyt.app.desktop.dialogs.server import ServerDialog
from xcyt.app.desktop.shell.launch import open_archive
from xcyt.archive import location
from xcyt.archive.follow_up import FollowUp
from xcyt.archive.people import Person, Role
from xcyt.archive.store import Archive, Status
from xcyt.case import Case, Category, Details


@pytest.fixture
def at(qtbot, server, monkeypatch):
    """Opens the window of the person who has a role."""
    monkeypatch.setattr("xcyt.app.desktop.controllers.sharing.POLL_MS", 30)
    with ExitStack() as stack:

        def window(role) -> Clinician:
            user = stack.enter_context(at_the_window(address=server.address(role)))
            user.window.detection.automatic = False
            return user

        yield window


@pytest.fixture
def colleague(server):
    with Archive(address=server.address("administrator")) as archive:
        yield archive


@pytest.fixture
def case_id(colleague):
    colleague.save(None, case := Case(details=Details(patient_id="P-1", patient_name="Ann")))
    return case.id


def change(archive, case_id, **details):
    case = archive.load(case_id).case
    archive.save(case, replace(case, details=replace(case.details, **details)))


def lines(user):
    cases = user.window.worklist.cases
    return [cases.data(cases.index(place)) for place in range(len(cases.ids))]


def run(user, command, kind, answer):
    with user.answering(kind, answer):
        user.window.commands[command].trigger()


def give(category):
    def fill(dialog):
        dialog.categories[category].click()
        for box in (dialog.reviewed, dialog.seen):
            box.setChecked(True)
        assert dialog.signer.isReadOnly()
        dialog.proceed.click()
        assert not dialog.fault.text()

    return fill


def test_a_trainee_proposes_and_a_pathologist_countersigns(at, samples):
    trainee, pathologist = at("trainee"), at("pathologist")
    trainee.open(samples / "malignant.png")
    trainee.drop(samples / "malignant.geojson")
    assert trainee.window.commands["case.sign"].iconText() == "Propose"
    run(trainee, "case.sign", SignOffDialog, give(Category.SUSPICIOUS))
    assert trainee.window.header.status.text() == "Awaiting countersignature: suspicious"

    pathologist.window.worklist.filter.setCurrentText("To countersign")
    until(lambda: lines(pathologist) and "To countersign" in lines(pathologist)[0])
    pathologist.press("Ctrl+Down")

    pathologist.press("Alt+5")

    def countersign(dialog):
        said = [each.text() for each in dialog.findChildren(QLabel)]
        assert "Test trainee proposes: suspicious." in said
        assert not dialog.reviewed.isChecked()
        give(Category.MALIGNANT)(dialog)

    run(pathologist, "case.sign", SignOffDialog, countersign)
    signature = pathologist.workspace.signature
    assert (signature.signer, signature.drafted_by) == ("Test pathologist", "Test trainee")
    until(lambda: trainee.workspace.status is Status.SIGNED and not lines(pathologist))

    def allowed(user):
        ids = ("case.amend", "case.void", "case.follow_up", "case.erase", "archive.restore")
        return [each for each in ids if user.window.commands[each].isEnabled()]

    assert allowed(trainee) == []
    assert allowed(pathologist) == ["case.amend", "case.void", "case.follow_up"]


def test_cases_are_assigned_and_returned(at, case_id):
    trainee, pathologist = at("trainee"), at("pathologist")
    trainee.window.worklist.filter.setCurrentText("Assigned to me")
    trainee.workspace.open(case_id)
    run(trainee, "case.sign", SignOffDialog, give(Category.BENIGN))
    assert lines(trainee) == []
    pathologist.workspace.open(case_id)
    run(
        pathologist,
        "case.return",
        ReturnDialog,
        lambda d: QTest.keyClicks(d.reason, "Look again\r"),
    )
    until(lambda: lines(trainee) and trainee.window.header.status.text() == "Draft")
    assert "→ Test trainee" in lines(trainee)[0]

    def to_pathologist(dialog):
        dialog.person.setCurrentText("Test pathologist (pathologist)")
        dialog.proceed.click()

    run(pathologist, "case.assign", AssignDialog, to_pathologist)
    until(lambda: not lines(trainee))
    until(lambda: "for Test pathologist" in trainee.window.header.particulars.text())


def test_a_colleagues_edit_appears_by_itself(at, colleague, case_id):
    user = at("pathologist")
    user.workspace.open(case_id)
    user.workspace.set_findings("Grade", grades=(1,) * 9)
    change(colleague, case_id, patient_name="Ann Lee")
    until(lambda: user.window.header.name.text() == "Ann Lee")
    assert "changed elsewhere" in user.window.status.words.text()
    assert not user.window.commands["edit.undo"].isEnabled()  # It would undo theirs too.


@pytest.mark.parametrize(
    ("theirs", "mergeable"),
    [
        ({"site": "2 o’clock"}, True),
        ({"accession": "Theirs"}, False),
        ({"patient_id": "P-2"}, False),
    ],
)
def test_two_edits_at_once_are_joined_only_when_asked(
    at, qtbot, colleague, case_id, theirs, mergeable
):
    user = at("pathologist")
    user.workspace.open(case_id)

    def type_slowly(dialog):
        dialog.accession.insert("Mine")
        change(colleague, case_id, **theirs)
        qtbot.wait(150)
        dialog.proceed.click()

    run(user, "case.details", DetailsDialog, type_slowly)
    banner, expected = (
        user.window.banner,
        replace(Details(patient_id="P-1", patient_name="Ann"), **theirs),
    )
    assert "by Tester" in banner.words.text()
    assert colleague.details(case_id) == user.workspace.case.details == expected
    assert banner.merge.isVisible() == mergeable
    (banner.merge if mergeable else banner.keep).click()
    stored = [colleague.details(each) for each in colleague.search()]
    if mergeable:
        assert stored == [replace(expected, accession="Mine")]
    else:
        assert (stored[0].accession, stored[1]) == ("Mine", expected)
    assert not banner.isVisible()


def test_a_colleagues_follow_up_is_not_replaced_unseen(at, colleague, case_id):
    user = at("pathologist")
    user.workspace.open(case_id)

    def type_slowly(dialog):
        dialog.note.insert("Mine")
        colleague.set_follow_up(case_id, FollowUp(note="Core biopsy booked"))
        dialog.proceed.click()
        assert "Core biopsy booked" in dialog.fault.text()

    run(user, "case.follow_up", FollowUpDialog, type_slowly)
    assert colleague.follow_up(case_id).note == "Core biopsy booked"


def test_a_second_opinion_attaches_to_the_case(at, case_id):
    asker, second = at("pathologist"), at("administrator")
    for user in (asker, second):
        user.workspace.open(case_id)

    def add(dialog):
        dialog.category.setCurrentText("Atypical")
        dialog.comment.setPlainText("<b>Repeat</b> the aspirate")
        dialog.proceed.click()

    def read(dialog):
        assert "Atypical: Tester (administrator)" in dialog.given.toPlainText()
        assert "<b>Repeat</b> the aspirate" in dialog.given.toPlainText()

    run(second, "case.opinions", OpinionsDialog, add)
    until(asker.window.header.opinions.isVisible)
    with asker.answering(OpinionsDialog, read):
        asker.window.header.opinions.click()


def test_a_lost_connection_is_said_and_recovered_from(at, server, case_id):
    user = at("pathologist")
    user.workspace.open(case_id)
    window = user.window
    server.stop()
    until(window.banner.isVisible)
    assert "No connection" in window.banner.heading.text()
    assert not window.commands["case.details"].isEnabled()
    assert (window.welcome.add.isHidden(), window.welcome.add.isEnabled()) == (False, False)
    assert "Ann" in lines(user)[0]
    server.start()
    until(window.banner.isHidden)

    def type_as_it_goes(dialog):
        dialog.site.insert("Typed as the cable was pulled")
        server.stop()
        dialog.proceed.click()

    run(user, "case.details", DetailsDialog, type_as_it_goes)
    assert "“Edit details” is not saved yet" in window.banner.words.text()
    server.start()
    until(window.banner.isHidden)
    assert user.workspace.archive.details(case_id).site == "Typed as the cable was pulled"
    assert user.workspace.editable


def test_an_administrator_manages_people(at, colleague):
    administrator, trainee = at("administrator"), at("trainee")

    def promote(dialog):
        dialog.table.setCurrentItem(dialog.table.topLevelItem(2))
        assert dialog.login.text() == "trainee"
        dialog.role.setCurrentText("Pathologist")
        dialog.proceed.click()
        dialog.login.setText("nobody")
        dialog.proceed.click()
        assert "no login" in dialog.fault.text()

    def remove(dialog):
        dialog.table.setCurrentItem(dialog.table.topLevelItem(2))
        with administrator.answering(QMessageBox, lambda box: box.buttons()[0].click()):
            dialog.remove.click()

    def look(dialog):
        assert dialog.table.topLevelItemCount() == 3
        assert not dialog.proceed.isVisible()

    run(trainee, "archive.people", PeopleDialog, look)
    run(administrator, "archive.people", PeopleDialog, promote)
    until(lambda: trainee.window.status.person.text() == "Test trainee, pathologist")
    run(administrator, "archive.people", PeopleDialog, remove)
    assert [each.login for each in colleague.people.all()] == ["administrator", "pathologist"]
    until(trainee.window.banner.isVisible)


def test_logging_in_asks_for_the_password_and_keeps_it_in_no_file(
    user, qapp, server, colleague, home, monkeypatch
):
    from tools.testing.server import PASSWORD

    monkeypatch.setattr(location, "_passwords", {})
    colleague.people.put(Person(login="guarded", name="Guarded", role=Role.PATHOLOGIST))

    def log_in(dialog):
        QTest.keyClicks(dialog.password, "wrong\r")
        until(lambda: "refused that login or password" in dialog.fault.text())
        QTest.keyClicks(dialog.password, f"{PASSWORD}\r")
        until(dialog.isHidden)

    def choose(dialog):
        dialog.address.insert(server.address("guarded").replace("@", ":secret@"))
        dialog.proceed.click()
        assert "Leave the password out" in dialog.fault.text()
        dialog.address.setText(server.address("guarded"))
        log_in(dialog)

    run(user, "archive.server", ServerDialog, choose)
    assert user.window.reopen
    assert user.window.isHidden()
    location._passwords.clear()  # The next start.
    monkeypatch.setattr("xcyt.app.desktop.shell.launch.apply_theme", lambda *_: None)
    with user.answering(ServerDialog, log_in), open_archive(qapp) as archive:
        assert archive.people.me().name == "Guarded"
    files = [path for path in home.rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


def test_an_empty_database_is_prepared_only_when_asked(user, server):
    server.drop_database()
    server.new_database()

    def prepare(dialog):
        dialog.address.insert(server.address())
        dialog.proceed.click()
        until(dialog.name.isVisible)
        assert location.configured_address() is None
        QTest.keyClicks(dialog.name, "The first\r")
        until(dialog.isHidden)

    run(user, "archive.server", ServerDialog, prepare)
    with Archive() as archive:
        assert (archive.shared, archive.people.me().name) == (True, "The first")


def test_a_newcomer_adds_no_sample_to_everyones_worklist(at, colleague):
    user = at("trainee")
    user.window.resume()
    user.wait()
    assert colleague.search() == []


def test_one_desk_shows_nothing_of_sharing(user):
    window = user.window
    ids = ("case.assign", "case.return", "archive.people")
    assert not any(window.commands[each].isVisible() for each in ids)
    parts = (window.banner, window.status.person, window.header.opinions)
    assert not any(part.isVisible() for part in parts)
    assert window.worklist.filter.findText("Assigned to me") == -1
