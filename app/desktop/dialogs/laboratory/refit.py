"""Refits the model on the archive's confirmed cases, shows the comparison, and offers to adopt."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QWidget

from xcyt.archive.store import Archive
from xcyt.assessment.model import Model, shipped_model
from xcyt.errors import XcytError
from xcyt.tables.summary import SummaryTable
from xcyt.training.refit_wisconsin_model import Choices, Method, Refit, refit, shortfalls
from xcyt.workflows.laboratory.training_cases import Training, training_from_archive

from ....report.model_tables import refit_tables
from ...jobs import Jobs
from ...widgets.controls import (
    Choice,
    ProgressBar,
    button,
    confirm,
    label,
    scroll_area,
    set_text_or_hide,
)
from ...widgets.layouts import DIALOG_MARGINS, column, container, row

_METHODS = {
    Method.PLANE: "One plane, as at Wisconsin",
    Method.MSM: "Pairs of parallel planes (MSM)",
    Method.MSM_T: "A tree of planes (MSM-T)",
    Method.SEARCH: "Search for the inputs and planes (minutes)",
}
_PROFILES = (
    "Your profiles need no refit: each learns from its cases as they are confirmed. This is for "
    "the prognosis, and for cases from the Wisconsin camera."
)


class RefitDialog(QDialog):
    """Nothing changes until the user adopts a model, which also stores it in the archive."""

    adopted = Signal(object)
    """The `Model` that is now in use."""

    def __init__(self, archive: Archive, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Refit the model")
        self.resize(720, 640)
        self._archive = archive
        self._current = archive.models.current()
        self._training: Training | None = None
        self._candidate: Model | None = None
        self._jobs = Jobs(self)

        self.in_use = label(role="muted")
        self.cases = label("Reading the confirmed cases…")
        self.method = Choice(_METHODS, name="Method")
        self.with_cohort = QCheckBox("Together with the Wisconsin cases")
        self.with_cohort.setChecked(True)
        self.compare = button("&Compare", self._compare, primary=True)
        self.bar = ProgressBar()
        self.caution = label(role="warning")
        self.results = scroll_area(QWidget())
        self.restore = button("&Go back to the shipped model", self._restore)
        self.adopt = button("&Adopt the refitted model", self._adopt_candidate)
        self._lay_out()

        self.method.currentIndexChanged.connect(self._choose)
        self.with_cohort.toggled.connect(self._choose)
        self.finished.connect(self._jobs.cancel_all)
        self._show(None)
        self._advance(0, 0)
        self._jobs.start(
            lambda progress: training_from_archive(archive, progress),
            self._gathered,
            failed=self._fail,
        )

    def _lay_out(self) -> None:
        title = label("Refit on your own cases", "title")
        choices = row(self.method, self.with_cohort, self.compare, grow=self.method)
        actions = row(self.restore, None, self.adopt, button("Close", self.reject))
        parts = (self.in_use, self.cases, choices, self.bar, self.caution, self.results, actions)
        self.setLayout(column(title, *parts, grow=self.results, spacing=8, margins=DIALOG_MARGINS))

    def _choices(self) -> Choices:
        return Choices(method=self.method.value(), with_cohort=self.with_cohort.isChecked())

    def _gathered(self, training: Training) -> None:
        self._training = training
        self.cases.setText(f"{_PROFILES}\n{training}" if training.own_units else str(training))
        self._choose()

    def _choose(self) -> None:
        """Other choices make the comparison on show, or under way, stale."""
        if self._training is None:
            return
        self._jobs.cancel_all()
        self._show(None)
        lacking = shortfalls(self._training.diagnosed, self._training.followed, self._choices())
        self.compare.setEnabled(not all(lacking))
        if all(lacking):
            needs = lacking[1:] if self._training.own_units else lacking
            set_text_or_hide(
                self.caution, "\n".join([*needs, "Record each case’s outcome under Follow-up."])
            )

    def _compare(self) -> None:
        training, current, choices = self._training, self._current, self._choices()
        if training is None:
            return
        self._show(None)
        self._advance(0, 0)
        self._jobs.start(
            lambda progress: refit(
                training.diagnosed, training.followed, current, choices, progress
            ),
            self._show,
            failed=self._fail,
            progress=self._advance,
        )

    def _advance(self, done: int, total: int) -> None:
        self.compare.setEnabled(False)
        self.bar.advance(done, total)
        self.bar.show()

    def _fail(self, error: Exception) -> None:
        self._show(None)
        if not isinstance(error, XcytError):
            raise error
        set_text_or_hide(self.caution, str(error))

    def _show(self, outcome: Refit | None) -> None:
        self._candidate = outcome.model if outcome else None
        self.in_use.setText(f"In use: {self._current.version}. {self._current.description}")
        self.bar.hide()
        self.caution.hide()
        self.compare.setEnabled(self._training is not None)
        self.adopt.setEnabled(self._candidate is not None)
        self.restore.setVisible(self._current.version != shipped_model().version)

        sheet = column(margins=(0, 4, 8, 0))
        if outcome:
            for summary in refit_tables(outcome):
                sheet.addLayout(_grid(summary))
                sheet.addWidget(label(summary.note))
                sheet.addSpacing(10)
        hint = "Compare tests a refit on patients that it has not seen. It changes nothing."
        for note in outcome.notes if outcome else (hint,):
            sheet.addWidget(label(note, "muted"))
        sheet.addStretch()
        self.results.setWidget(container(sheet))

    def _adopt_candidate(self) -> None:
        if self._candidate:
            self._use(self._candidate, "Adopt")

    def _restore(self) -> None:
        self._use(shipped_model(), "Go back")

    def _use(self, model: Model, verb: str) -> None:
        consequence = (
            f"New and unsigned cases will be assessed with {model.version}. Signed cases keep the "
            "model that they were signed with."
        )
        if not confirm(self, "Change the model", consequence, verb):
            return
        try:
            self._archive.models.adopt(model)
        except XcytError as error:
            set_text_or_hide(self.caution, str(error))
            return
        self._current = model
        self._show(None)
        self._choose()
        self.adopted.emit(model)


def _grid(summary: SummaryTable) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(22)
    grid.setVerticalSpacing(3)
    grid.setColumnStretch(0, 1)
    for line, cells in enumerate([(summary.title, *summary.header[1:]), *summary.rows]):
        for place, cell in enumerate(cells):
            shown = label(cell, "" if line else "heading", wrap=not place)
            if place:
                shown.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            grid.addWidget(shown, line, place)
    return grid
