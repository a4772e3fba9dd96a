"""Chooses between a server and this computer's own archive, and logs in to the server."""

import os

from PySide6.QtWidgets import QLineEdit, QWidget

from xcyt.archive import location
from xcyt.archive.errors import LoginError, NotPreparedError
from xcyt.archive.store import Archive
from xcyt.errors import InputError, XcytError

from ..widgets.controls import button, label
from ..widgets.form_dialog import FormDialog
from ..widgets.progress import ProgressDialog


class ServerDialog(FormDialog):
    """Once it is accepted, `Archive()` opens what was chosen. `error` is why it just did not."""

    closes_on_commit = False

    def __init__(self, parent: QWidget | None = None, error: XcytError | None = None) -> None:
        about = (
            "A laboratory shares one archive on a PostgreSQL server. You log in as the server "
            "knows you. A password is held only until Xcyt closes."
        )
        super().__init__("Archive on a server", "&Connect", parent, about=about, width=560)
        self._fixed = "XCYT_DATABASE" in os.environ
        self._unprepared = ""
        address = location.configured_address() or ""
        self.address = QLineEdit(location.without_password(address) if self._fixed else address)
        self.address.setPlaceholderText("postgresql://login@host/name")
        self.local = button("Use this computer’s archive", self._use_local)
        self.local.setHidden(self._fixed or not address)
        self.buttons.insertWidget(0, self.local)
        self.add_row("&Address", self.address)
        if self._fixed:
            self.address.setEnabled(False)
            self.add_row("", label("XCYT_DATABASE sets the address.", "muted"))
        self.password = self.add_row("&Password", QLineEdit(echoMode=QLineEdit.EchoMode.Password))
        self.password.setPlaceholderText("If the server asks for one")
        self.name = self.add_row("Your &name", QLineEdit())
        self.name.setPlaceholderText("As your reports will print it")
        self.address.textEdited.connect(lambda: self._offer_to_prepare(""))
        self._offer_to_prepare("")
        self.finish(self.password if address else self.address)
        if error and not (isinstance(error, LoginError) and error.needs_password):
            self._refused(error)

    def commit(self) -> None:
        address, name = self._address(), self.name.text()
        if location.check_address(address).keys() & {"password"} and not self._fixed:
            raise InputError("Leave the password out of the address, and type it below")
        if self.password.text():
            location.use_password(address, self.password.text())
        prepare = address == self._unprepared

        def connect(_: object) -> None:
            if prepare:
                from xcyt.archive.database.postgres import create_archive

                create_archive(address, name)
            Archive(address=address).close()
            if not self._fixed:
                location.save_address(address)

        ProgressDialog("Connecting", self, reads_only=False).run(
            connect, lambda _: self.accept(), refused=self._refused
        )

    def _address(self) -> str:
        return (location.configured_address() or "") if self._fixed else self.address.text().strip()

    def _refused(self, error: XcytError) -> None:
        text = str(error)
        if isinstance(error, NotPreparedError):
            self._offer_to_prepare(self._address())
            text = (
                "That database holds no archive yet. Preparing it makes you its administrator. To "
                "bring your cases, back them up first and then restore the backup there."
            )
        elif isinstance(error, LoginError) and error.needs_password:
            typed = self.password.text()
            text = "The server refused that login or password" if typed else "Type your password"
            self.password.clear()
            self.password.setFocus()
        self.show_text(self.fault, text)

    def _offer_to_prepare(self, address: str) -> None:
        self._unprepared = address
        self.form.setRowVisible(self.name, bool(address))
        self.proceed.setText("P&repare the archive" if address else "&Connect")

    def _use_local(self) -> None:
        location.save_address(None)
        self.accept()
