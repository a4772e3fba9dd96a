"""The laboratory's name, address and logo at the head of its reports."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImageReader, QPixmap
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit, QWidget

from xcyt.archive.errors import ConflictError
from xcyt.archive.signature import Letterhead
from xcyt.archive.store import Archive
from xcyt.errors import InputError

from ...canvas.drawing import as_png, fitted
from ...widgets.controls import button
from ...widgets.file_dialogs import ask_open_path
from ...widgets.form_dialog import FormDialog
from ...widgets.layouts import row

LOGO_PX = 900
"""The longest side kept: 600 dots an inch at the width at which it prints."""


class LetterheadDialog(FormDialog):
    def __init__(self, archive: Archive, parent: QWidget | None = None) -> None:
        about = "It heads every page. A signed report keeps the one that it was signed with."
        super().__init__("Letterhead", "OK", parent, about=about, width=520)
        self._archive = archive
        self._known = letterhead = archive.letterhead()
        self.laboratory = self.add_row("&Laboratory", QLineEdit(letterhead.laboratory))
        self.address = self.add_row("&Address", QPlainTextEdit(letterhead.address))
        self.address.setTabChangesFocus(True)
        self.address.setFixedHeight(68)
        self.contact = self.add_row("&Contact", QLineEdit(letterhead.contact))
        self.contact.setPlaceholderText("Telephone, e-mail or accreditation")
        self.preview = QLabel()
        self.preview.setMaximumSize(150, 52)
        self.remove = button("&Remove", lambda: self._set_logo(None))
        logo = row(self.preview, None, button("C&hoose…", self._ask_logo), self.remove, spacing=10)
        self.form.addRow("Logo", logo)
        self._set_logo(letterhead.logo)
        self.finish(self.laboratory)

    def use_logo(self, path: Path) -> None:
        self.attempt(lambda: self._set_logo(logo_from(path)))

    def commit(self) -> None:
        if (stored := self._archive.letterhead()) != self._known:
            self._known = stored
            raise ConflictError(
                "Someone else has just changed the letterhead. OK again replaces theirs with "
                "yours, and Cancel keeps it"
            )
        self._archive.set_letterhead(
            Letterhead(
                laboratory=self.laboratory.text().strip(),
                address=self.address.toPlainText().strip(),
                contact=self.contact.text().strip(),
                logo=self._logo,
            )
        )

    def _ask_logo(self) -> None:
        kinds = {"Pictures": (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".svg")}
        if path := ask_open_path(self, "Choose a logo", kinds):
            self.use_logo(path)

    def _set_logo(self, png: bytes | None) -> None:
        self._logo = png
        self.remove.setEnabled(png is not None)
        picture = QPixmap()
        if png is None or not picture.loadFromData(png):
            self.preview.setText("None")
        else:
            self.preview.setPixmap(
                fitted(picture, self.preview.maximumSize(), self.devicePixelRatioF())
            )


def logo_from(path: Path) -> bytes:
    """Any picture as a PNG of a size to print."""
    reader = QImageReader(str(path))
    reader.setAutoTransform(True)
    size = reader.size()
    if max(size.width(), size.height()) > LOGO_PX or reader.format() == b"svg":
        reader.setScaledSize(size.scaled(LOGO_PX, LOGO_PX, Qt.AspectRatioMode.KeepAspectRatio))
    image = reader.read()
    if image.isNull():
        raise InputError(f"{path.name}: {reader.errorString()}")
    return as_png(image)
