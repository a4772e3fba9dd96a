"""The Grades tab: the nine visual grades of the open case, and their result."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout

from xcyt import charts
from xcyt.case import Specimen
from xcyt.statistics.grades import GRADES, HIGHEST_GRADE, LOWEST_GRADE, Grade

from ...report import wording
from ..widgets.chart_view import ChartView
from ..widgets.controls import Choice, label, set_text_or_hide
from ..workspace import Workspace
from .panel import Panel


class GradesPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.boxes = [_GradeBox(grade) for grade in GRADES]
        self.result = label(role="heading")
        self.caution = label(role="warning")
        self.adjusted = label()
        self.chart = ChartView(height=140, name="These grades among the benign and malignant cases")

        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(0, 1)
        for index, (grade, box) in enumerate(zip(GRADES, self.boxes, strict=True)):
            row = 3 * index
            grid.addWidget(label(grade.label), row, 0)
            grid.addWidget(label(grade.guidance, "muted"), row + 1, 0)
            grid.addWidget(box, row, 1, 2, 1)
            grid.setRowMinimumHeight(row + 2, 4)
            box.activated.connect(self._take_grades)

        # The result comes last, so that the boxes hold still when it appears or grows.
        self.lay_out(grid, self.result, self.caution, self.adjusted, self.chart, None)

    def refresh(self) -> None:
        case, assessment = self.workspace.case, self.workspace.assessment
        grades, visual = case.findings.grades, assessment.visual
        self.setEnabled(self.workspace.editable)
        for box, grade in zip(self.boxes, grades, strict=True):
            box.set_value(grade)
        if visual:
            self.result.setText(f"{visual.call.capitalize()} by eye: {wording.estimate(visual)}")
        else:
            given = sum(map(bool, grades))
            why = "A probability needs them all."
            if case.details.specimen is not Specimen.BREAST:
                why = "A lymph node gets no probability."
            elif given == len(GRADES):
                why = "Their call is hidden until you have chosen your category."
            self.result.setText(f"{given} of {len(GRADES)} graded. {why}")
        set_text_or_hide(
            self.caution, assessment.disagreement or (wording.caveat(visual) if visual else None)
        )
        set_text_or_hide(
            self.adjusted, wording.adjusted(visual.adjusted) if visual and visual.adjusted else None
        )
        self.chart.setVisible(visual is not None)
        self.chart.set_chart(charts.densities, assessment, visual=True, require_case=False)

    def _take_grades(self) -> None:
        self.workspace.set_findings("Grade", grades=tuple(box.value() for box in self.boxes))


class _GradeBox(Choice[int | None]):
    """One grade, which is also its index. Type it, or press Delete for "not graded"."""

    def __init__(self, grade: Grade) -> None:
        grades = {each: str(each) for each in range(LOWEST_GRADE, HIGHEST_GRADE + 1)}
        super().__init__({None: "–"} | grades, name=grade.label)
        self.setAccessibleDescription(grade.guidance)
        self.setFixedWidth(62)

    def event(self, event: QEvent) -> bool:
        # The window has these keys for its own commands; Delete would remove a nucleus.
        is_shortcut = event.type() == QEvent.Type.ShortcutOverride
        if is_shortcut and isinstance(event, QKeyEvent) and self._typed(event) is not None:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        grade = self._typed(event)
        if grade is None:
            super().keyPressEvent(event)
        elif grade != self.currentIndex():
            self.setCurrentIndex(grade)
            self.activated.emit(grade)

    def _typed(self, event: QKeyEvent) -> int | None:
        """The grade that a key gives. Qt's own search would turn a 1 typed on a 1 into 10."""
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            return 0
        if not event.text().isdecimal() or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return None
        digit = int(event.text())
        return HIGHEST_GRADE if digit == 0 and self.currentIndex() == 1 else digit
