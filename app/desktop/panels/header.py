"""The open case's patient, specimen and status."""

from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from xcyt.archive.store import Status
from xcyt.case import Specimen
from xcyt.tables.dates import day

from ...report.wording import contradiction, counted
from ..widgets.controls import Role, label, restyle, status_button, tool_button
from ..widgets.layouts import row
from ..workspace import Workspace
from .panel import Panel


class Header(Panel):
    """`calibration` is the widget that shows and changes the case's profile and scale."""

    report_wanted = Signal()

    def __init__(
        self, workspace: Workspace, details: QAction, opinions: QAction, calibration: QWidget
    ) -> None:
        super().__init__(workspace)
        self.name, self.particulars = _Line("title"), _Line("muted")
        self.status = label(role="chip")
        self.opinions = status_button(opinions.trigger)
        self.later = status_button(self.report_wanted.emit)
        upper = row(self.name, tool_button(details), None, calibration, spacing=8)
        parts = (self.status, self.particulars, self.later, self.opinions)
        lower = row(*parts, grow=self.particulars, spacing=8)
        self.lay_out(upper, lower, spacing=0, margins=(12, 3, 10, 4))

    def refresh(self) -> None:
        workspace = self.workspace
        details = workspace.case.details
        unnamed = "Synthetic sample" if workspace.case.synthetic else "No patient yet"
        self.name.setText(details.patient_name or details.patient_id or unnamed)
        self.name.setToolTip(f"<qt>{escape(self.name.text())}</qt>")
        node = "" if details.specimen is Specimen.BREAST else details.specimen
        parts = (
            details.patient_id if details.patient_name else "",
            f"born {day(details.birth_date)}" if details.birth_date else "",
            details.accession,
            " ".join(filter(None, (details.side, node, details.site))),
            day(details.taken_on),
            f"for {workspace.names.get(workspace.assignee, workspace.assignee)}"
            if workspace.assignee
            else "",
        )
        if workspace.case.synthetic:
            hint = "Try anything on it, then open a picture of your own (Ctrl+O)"
        else:
            hint = "Add the patient’s details at any time (Ctrl+E)" if workspace.editable else ""
        self.particulars.setText(" · ".join(filter(None, parts)) or hint)
        status = workspace.status.capitalize()
        if workspace.status is Status.SIGNED and workspace.signature:
            status += f": {workspace.signature.category}"
        elif workspace.proposed_by:
            status = f"Awaiting countersignature: {workspace.case.category}"
        self.status.setText(status)
        self.opinions.setText(counted(len(workspace.opinions), "second opinion"))
        self.opinions.setVisible(bool(workspace.opinions))
        category, report = workspace.reported_category, workspace.report
        contradicted = contradiction(category, report.follow_up) if category else ""
        found = report.follow_up.histology or report.follow_up.diagnosis
        later = f"Follow-up: {found}" if found else ""
        if report.addenda:  # There is room for one of the two.
            later = counted(len(report.addenda), "addendum", "addenda")
        self.later.setText("Contradicted by follow-up" if contradicted else later)
        self.later.setToolTip(f"<qt>{escape(contradicted)}</qt>" if contradicted else "")
        self.later.setVisible(bool(later))
        restyle(self.later, "wrong", bool(contradicted))


class _Line(QLabel):
    """One line that ends in an ellipsis where it is cut, so that no part passes for the whole."""

    def __init__(self, role: Role) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setMinimumWidth(40)

    def shown_text(self) -> str:
        return self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 1
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.shown_text())
