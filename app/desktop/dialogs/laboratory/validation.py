"""Gathers the confirmed cases in the background, and shows the Validation page ready to print."""

from PySide6.QtWidgets import QWidget

from xcyt.archive.store import Archive
from xcyt.progress import Progress
from xcyt.workflows.laboratory.validation import Validation, validate

from ....report.laboratory_wording import NONE_CONFIRMED
from ...widgets.controls import open_dialog, show_message
from ...widgets.progress import ProgressDialog
from ..printing import PrintDialog


def show_validation(archive: Archive, parent: QWidget, profile_name: str | None = None) -> None:
    """For one profile, or for all. It returns at once."""

    def gather(progress: Progress) -> Validation:
        import sklearn.metrics  # noqa: F401  # The page needs it, and it takes a second to load.

        return validate(archive, profile_name, progress)

    def show(validation: Validation) -> None:
        from ....report.validation import validation_page

        if not validation.outcomes:
            show_message(parent, "Validation", NONE_CONFIRMED)
            return
        open_dialog(PrintDialog(validation_page(validation, archive.letterhead()), parent))

    waiting = ProgressDialog("Gathering the confirmed cases", parent, reads_only=True)
    waiting.run(gather, show)
