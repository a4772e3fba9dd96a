"""The window in which fields are chosen from a whole slide."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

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
from xcyt.workflows.slide_fields import Suggestion, overlaps_any, suggest_fields

from ...canvas.viewport import ZOOM_STEP
from ...jobs import Jobs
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
            QShortcut(QKeySequence(key), self, action)
        self._show_warning("")
        self._show_work(False)
        self._refresh()
        self.view.setFocus()

    def suggest(self) -> None:
        """Scan the slide in the background; it can be browsed meanwhile."""
        slide, profile = self._slide, self._profile
        self._show_warning("")
        self._start(
            lambda progress: suggest_fields(slide, profile=profile, progress=progress),
            self._list_suggestions,
        )

    def done(self, result: int) -> None:
        for jobs in self.findChildren(Jobs):
            jobs.cancel_all()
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
        elif overlaps_any(region, self._taken):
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

    def _list_suggestions(self, suggestions: list[Suggestion]) -> None:
        self._stop()
        used = [*self._taken, *self.regions.ticked()]
        new = [
            (rank, region, suggestion.nuclei)
            for rank, suggestion in enumerate(suggestions, start=1)
            if (region := suggestion.field.region) and not overlaps_any(region, used)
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

        self._start(read, self._finish)

    def _finish(self, fields: list[Field]) -> None:
        self.accept()
        self.chosen.emit(fields)

    def _start(self, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        self._jobs.cancel_all()
        self._jobs.start(work, done, failed=self._fail, progress=self.progress.advance)
        self.progress.advance(0, 1)
        self._show_work(True)

    def _stop(self) -> None:
        self._jobs.cancel_all()
        self._show_work(False)

    def _fail(self, error: Exception) -> None:
        self._stop()
        if not isinstance(error, XcytError):
            raise error
        self._show_warning(str(error))

    def _show_warning(self, text: str) -> None:
        set_text_or_hide(self.message, text)

    def _show_work(self, working: bool) -> None:
        self.progress.setVisible(working)
        self.stop_button.setVisible(working)
        self.suggest_button.setVisible(not working)

    def _refresh(self) -> None:
        count = len(self.regions.ticked())
        self.add_button.setText(f"&Add {count} fields" if count > 1 else "&Add field")
        self.add_button.setEnabled(count > 0)
        in_case = [Mark(region, "In the case", chosen=False) for region in self._taken]
        self.view.set_marks(in_case + self.regions.marks())
