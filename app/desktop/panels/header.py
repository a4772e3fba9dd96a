"""Whose case is open, and how it stands."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from xcyt.archive.store import Status

from ...report import wording
from ..widgets import label
from ..workspace import Workspace
from .panel import Panel


class Header(Panel):
    """`calibration` is the widget that shows and changes the case's profile and scale."""

    def __init__(self, workspace: Workspace, details: QAction, calibration: QWidget) -> None:
        super().__init__(workspace)
        self.name = label(role="title")
        self.particulars = label(role="muted")
        self.status = label(role="chip")
        edit = QToolButton()
        edit.setDefaultAction(details)
        self.name.setWordWrap(False)
        self.name.setMinimumWidth(40)
        self.particulars.setWordWrap(False)
        self.particulars.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.status.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

        top = QHBoxLayout()
        top.setSpacing(6)
        for widget in (self.name, self.status, edit):
            top.addWidget(widget)
        top.addStretch()
        who = QVBoxLayout()
        who.setSpacing(0)
        who.addLayout(top)
        who.addWidget(self.particulars)
        row = QHBoxLayout()
        row.addLayout(who, 1)
        row.addWidget(calibration)
        self.column.setContentsMargins(12, 3, 10, 5)
        self.column.addLayout(row)

    def refresh(self) -> None:
        workspace = self.workspace
        details = workspace.case.details
        unnamed = "Synthetic sample" if workspace.case.synthetic else "No patient yet"
        self.name.setText(details.patient_name or details.patient_id or unnamed)
        parts = (
            details.patient_id if details.patient_name else "",
            f"born {wording.day(details.birth_date)}" if details.birth_date else "",
            details.accession,
            " ".join(filter(None, (details.side, details.site))),
            wording.day(details.taken_on),
        )
        self.particulars.setText(
            "  ·  ".join(filter(None, parts))
            or ("Add the patient’s details at any time (Ctrl+E)" if workspace.editable else "")
        )
        status = workspace.status.capitalize()
        if workspace.status is Status.SIGNED and workspace.signature:
            status += f": {workspace.signature.category}"
        self.status.setText(status)
