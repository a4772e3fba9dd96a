"""Follows what others do in the archive, and adds the commands of a shared one."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from xcyt.archive.backups.daily_backup import last_good
from xcyt.archive.people import Person
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile
from xcyt.errors import XcytError

from ..commands import Commands
from ..dialogs.cases.colleagues import AssignDialog, OpinionsDialog
from ..dialogs.cases.sign_off import ReturnDialog
from ..dialogs.people import NameDialog, PeopleDialog
from ..dialogs.server import ServerDialog
from ..jobs import Jobs
from ..widgets.controls import is_typing, run_dialog
from ..widgets.progress import ProgressDialog
from ..workspace import Workspace
from . import CaseDialog, Controller

POLL_MS = 1000
# The archive itself refuses these to the wrong role; the window only greys them.
_TO_SIGN = """case.amend case.void case.discard_amendment case.follow_up laboratory.set_up
    laboratory.add_reference laboratory.refit laboratory.letterhead"""
_TO_ADMINISTER = "case.erase archive.restore"


@dataclass(frozen=True, kw_only=True)
class _State:
    token: object
    me: Person
    people: list[Person]
    profiles: list[Profile]
    last_backup: datetime | None


class SharingController(Controller):
    """After each idle second, asks off the window's thread whether the archive has changed."""

    polled = Signal()
    """Somebody has changed something, and the workspace is up to date with it."""
    backed_up = Signal(object)
    """The time of the last good backup, or None."""
    moved = Signal()
    """Another archive has been chosen, so the window must be made again."""

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        self._state: _State | None = None
        self._jobs = Jobs(self)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll_between_edits)
        self._timer.start()
        workspace.changed.connect(self._postpone)

        def may_return() -> bool:
            proposer, me = workspace.proposed_by, workspace.me
            return workspace.ready and bool(proposer) and (me.role.signs or proposer == me.login)

        add = commands.add
        with commands.enabled_while(lambda: workspace.stored):
            add("case.opinions", "Se&cond opinions…", partial(self._run, OpinionsDialog))
            add("case.assign", "Assi&gn…", partial(self._run, AssignDialog))
        with commands.enabled_while(may_return):
            add("case.return", "Return to the drafter…", partial(self._run, ReturnDialog))
        with commands.enabled_while(lambda: not workspace.unsaved):
            add("archive.server", "&Server…", self._choose_server)
        add("archive.name", "&Your printed name…", partial(self._run_people, NameDialog))
        add("archive.people", "&People…", partial(self._run_people, PeopleDialog))
        commands["archive.name"].setVisible(not self._archive.shared)
        for command_id in ("case.assign", "case.return", "archive.people"):
            commands[command_id].setVisible(self._archive.shared)
        commands.require(_TO_SIGN.split(), lambda: workspace.me.role.signs)
        commands.require(_TO_ADMINISTER.split(), lambda: workspace.me.role.administers)

    def poll(self) -> None:
        # Behind a progress bar the archive may be closed, for a restore.
        if not (self._jobs.busy or isinstance(QApplication.activeModalWidget(), ProgressDialog)):
            known = None if self._workspace.disconnected else self._state
            self._jobs.start(lambda _: _read(self._archive, known), self._follow, failed=self._lost)

    def stop(self) -> None:
        self._timer.stop()
        self._jobs.close()

    def _postpone(self) -> None:
        if self._timer.isActive():
            self._timer.start()

    def _poll_between_edits(self) -> None:
        """What a poll sets going would slow the edit that a held mouse button is about to make."""
        if QApplication.mouseButtons() == Qt.MouseButton.NoButton:
            self.poll()

    def _follow(self, state: _State) -> None:
        workspace, earlier = self._workspace, self._state
        if state is earlier:
            return
        try:
            workspace.set_people(state.me, state.people)
            workspace.reconnect()
            self.backed_up.emit(state.last_backup)
            self.polled.emit()
            # The case must not change under a dialog, a drag or a half-typed number.
            dragging = QApplication.mouseButtons() != Qt.MouseButton.NoButton
            if QApplication.activeModalWidget() or dragging or is_typing() or workspace.jobs.busy:
                return
            workspace.catch_up()
            if earlier and state.profiles != earlier.profiles:
                workspace.archive_changed.emit()
        except XcytError as error:
            self._lost(error)
        else:
            self._state = state

    def _lost(self, error: Exception) -> None:
        """A fault of a local archive is left to be said by whatever the user does next."""
        if not isinstance(error, XcytError):
            raise error
        if self._archive.shared:
            self._workspace.lose_connection(error)

    def _run(self, dialog: CaseDialog) -> None:
        if self._workspace.still_there():
            run_dialog(dialog(self._archive, self._workspace.case, self._window))
            self._workspace.catch_up()
            self._workspace.archive_changed.emit()

    def _run_people(self, dialog: type[NameDialog | PeopleDialog]) -> None:
        run_dialog(dialog(self._archive, self._window))
        self._workspace.set_people(self._archive.people.me(), self._archive.people.all())

    def _choose_server(self) -> None:
        if run_dialog(ServerDialog(self._window)):
            self.moved.emit()


def _read(archive: Archive, known: _State | None) -> _State:
    """The archive's state; `known` itself if nothing has been committed since that was read."""
    token = archive.change_token()
    if known and known.token == token:
        return known
    return _State(
        token=token,
        me=archive.people.me(),
        people=archive.people.all(),
        profiles=archive.profiles.all(),
        last_backup=last_good(archive),
    )
