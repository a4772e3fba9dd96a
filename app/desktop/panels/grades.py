"""The Grades tab: the nine visual features, kept with the open case."""

from ..workspace import Workspace
from .panel import Panel
from .visual import VisualForm


class GradesPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.form = VisualForm()
        self.form.grades_changed.connect(lambda grades: workspace.note("Grade", grades=grades))
        self.column.setContentsMargins(0, 0, 0, 0)
        self.add(self.form)

    def refresh(self) -> None:
        self.form.show_case(self.workspace.case, self.workspace.assessment)
        self.form.setEnabled(self.workspace.editable)
