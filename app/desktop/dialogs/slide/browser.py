"""The window in which fields are chosen from a whole slide."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from xcyt.diagnosis.profile import Profile
from xcyt.errors import XcytError
from xcyt.imaging.decoding import fits_a_field
from xcyt.imaging.field import Field, SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.imaging.survey import FIELD_UM, USUAL_UM_PER_PX
from xcyt.progress import Progress
from xcyt.workflows.slide_fields import Suggestion, overlap, suggest_fields

from ...canvas.viewport import ZOOM_STEP
from ...jobs import Job, Jobs
from ...widgets.controls import ProgressBar, button, label, set_text_or_hide
from ...widgets.layouts import NO_MARGINS, column, container, row
from .region_list import RegionList
from .view import Mark, SlideView, size_in_words

_HINT = (
    "Drag to frame a field, or press F to frame the middle. The wheel zooms, a double click goes "
    "close, 0 shows all; Space with a drag, or an arrow key, pans."
)


class SlideBrowser(QDialog):
    """Browse a slide, frame regions or have them suggested, and add those that are ticked.

    Args:
        taken: The regions of the case's fields, which may not be taken again.
    """

    chosen = Signal(list)
    """The fields to add, at full resolution, with the slide's own scale."""

    def __init__(
        self,
        slide: Slide,
        *,
        profile: Profile | None = None,
        taken: Iterable[SlideRegion | None] = (),
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self._slide, self._profile = slide, profile
        self._taken = [region for region in taken if region and region.slide == slide.path.name]
        self._um_per_px = slide.um_per_px or (profile.um_per_px if profile else None)
        self._jobs = Jobs(self)
        self._job: Job | None = None

        self.view = SlideView(slide, self._um_per_px)
        self.regions = RegionList(slide)
        self.suggest_button = button("&Suggest fields", self.suggest)
        self.stop_button = button("Cancel", self._stop)
        self.add_button = button("", self._read_fields, primary=True)
        self.progress = ProgressBar()
        self.message = label(role="warning")
        self._lay_out()

        self.view.framed.connect(self._frame)
        self.view.tiles.failed.connect(self._show_warning)
        self.regions.changed.connect(self._refresh)
        self.regions.pointed_at.connect(self.view.show_region)
        for key, action in (
            ("F", self._frame_middle),
            ("0", self.view.fit),
            ("+", partial(self.view.zoom_by, ZOOM_STEP)),
            ("=", partial(self.view.zoom_by, ZOOM_STEP)),
            ("-", partial(self.view.zoom_by, 1 / ZOOM_STEP)),
            ("Delete", self.regions.remove_current),
        ):
            QShortcut(QKeySequence(key), self).activated.connect(action)
        self._show_warning("")
        self._refresh()
        self.view.setFocus()

    def suggest(self) -> None:
        """Scan the slide in the background; it can be browsed meanwhile."""
        slide, profile = self._slide, self._profile
        self._show_warning("")
        self._job = self._jobs.start(
            lambda progress: suggest_fields(slide, profile=profile, progress=progress),
            self._list_suggestions,
            failed=self._fail,
            progress=self._advance,
        )
        self._advance(0, 1)

    def done(self, result: int) -> None:
        self._jobs.cancel_all()
        self.regions.stop()
        self.view.tiles.stop()
        super().done(result)

    def _lay_out(self) -> None:
        slide = self._slide
        self.setWindowTitle(f"Choose fields from {slide.path.name}")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.resize(1240, 680)
        scale = (
            f"{slide.um_per_px:.3g} µm a pixel, from {slide.scale_source}"
            if slide.um_per_px
            else "The file gives no scale"
        )
        side = column(
            label(slide.path.name, "heading"),
            label(f"{slide.width:,} × {slide.height:,} pixels\n{scale}", "muted"),
            row(self.suggest_button, self.progress, self.stop_button, grow=self.progress),
            self.message,
            self.regions,
            label(_HINT, "muted"),
            row(button("Close", self.reject), self.add_button, grow=self.add_button),
            grow=self.regions,
        )
        panel = container(side, "panel")
        panel.setFixedWidth(290)
        self.setLayout(row(self.view, panel, grow=self.view, spacing=0, margins=NO_MARGINS))

    def _frame(self, region: SlideRegion) -> None:
        if not fits_a_field(region.width, region.height):
            self._show_warning(
                "That is too large for one field. Zoom in, and frame a group of cells."
            )
        elif self._is_taken(region):
            self._show_warning(
                "That overlaps a field of the case, so its nuclei would count twice."
            )
        else:
            self._show_warning("")
            self.regions.add(region, f"Framed\n{size_in_words(region, self._um_per_px)}")

    def _frame_middle(self) -> None:
        side = FIELD_UM / (self._um_per_px or USUAL_UM_PER_PX)
        x, y = self.view.camera.centre
        self._frame(self._slide.region(x - side / 2, y - side / 2, side, side))

    def _is_taken(self, region: SlideRegion) -> bool:
        return any(overlap(region, other) for other in self._taken)

    def _list_suggestions(self, suggestions: list[Suggestion]) -> None:
        self._stop()
        mine = self.regions.ticked()
        new = [
            (rank, region, suggestion.nuclei)
            for rank, suggestion in enumerate(suggestions, start=1)
            if (region := suggestion.field.region)
            and not (self._is_taken(region) or any(overlap(region, other) for other in mine))
        ]
        for rank, region, nuclei in new:
            name = "Most atypical" if rank == 1 else "Suggested"
            self.regions.add(region, f"{name}\n{nuclei} nuclei to measure")
        if new:
            self.regions.point_at(new[0][1])
            self.regions.setFocus()
        else:
            self._show_warning("Each field that would be suggested is chosen already.")

    def _read_fields(self) -> None:
        slide, regions = self._slide, self.regions.ticked()

        def read(progress: Progress) -> list[Field]:
            fields: list[Field] = []
            for region in regions:
                progress(len(fields), len(regions))
                fields.append(slide.field(region))
            return fields

        self._stop()
        self._job = self._jobs.start(read, self._finish, failed=self._fail, progress=self._advance)
        self._advance(0, 1)

    def _finish(self, fields: list[Field]) -> None:
        self.accept()
        self.chosen.emit(fields)

    def _advance(self, done: int, total: int) -> None:
        self.progress.advance(done, total)
        self._show_work()

    def _stop(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = None
        self._show_work()

    def _fail(self, error: Exception) -> None:
        self._stop()
        if not isinstance(error, XcytError):
            raise error
        self._show_warning(str(error))

    def _show_warning(self, text: str) -> None:
        set_text_or_hide(self.message, text)

    def _show_work(self) -> None:
        working = self._job is not None
        self.progress.setVisible(working)
        self.stop_button.setVisible(working)
        self.suggest_button.setVisible(not working)

    def _refresh(self) -> None:
        count = len(self.regions.ticked())
        self.add_button.setText(f"&Add {count} fields" if count > 1 else "&Add field")
        self.add_button.setEnabled(count > 0)
        in_case = [
            Mark(region=region, caption="In the case", chosen=False) for region in self._taken
        ]
        self.view.set_marks(in_case + self.regions.marks())
        self._show_work()
