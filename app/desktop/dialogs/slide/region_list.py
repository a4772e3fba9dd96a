"""The regions of a slide that may become fields, each with a tick."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from xcyt.arrays import Pixels
from xcyt.imaging.field import SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.workflows.slide_fields import overlap

from ...canvas.thumbnail import thumbnail_icon
from ...jobs import Jobs
from .view import Mark

_ICON_PX = 60


class RegionList(QListWidget):
    """Ticking a region unticks any that it overlaps, so that no nucleus is counted twice."""

    changed = Signal()
    pointed_at = Signal(object)

    def __init__(self, slide: Slide) -> None:
        super().__init__()
        self._slide = slide
        self._jobs = Jobs(self)
        self._regions: list[SlideRegion] = []
        self._captions: dict[SlideRegion, str] = {}
        self.setIconSize(QSize(_ICON_PX, _ICON_PX))
        self.setAccessibleName("Fields to add")
        self.setProperty("role", "bare")
        self.itemChanged.connect(self._keep_apart)
        self.itemSelectionChanged.connect(self._point_at_selected)
        self.itemClicked.connect(self._point_at_selected)

    def add(self, region: SlideRegion, text: str) -> None:
        """List a region, ticked; one that is listed already is only ticked."""
        if region not in self._regions:
            self._regions.append(region)
            self._captions[region] = str(len(self._captions) + 1)
            item = QListWidgetItem(f"{self._captions[region]}. {text}")
            item.setSizeHint(QSize(0, _ICON_PX + 8))
            self.addItem(item)
            downsample = max(1, max(region.width, region.height) / (2 * _ICON_PX))
            read = partial(self._slide.read, region, downsample)
            # The view reports a part of the slide that cannot be read.
            self._jobs.start(
                lambda _: read(), partial(self._illustrate, region), failed=lambda _: None
            )
        self._item(region).setCheckState(Qt.CheckState.Checked)

    def ticked(self) -> list[SlideRegion]:
        return [
            region
            for region in self._regions
            if self._item(region).checkState() == Qt.CheckState.Checked
        ]

    def marks(self) -> list[Mark]:
        ticked = self.ticked()
        return [Mark(region, self._captions[region], region in ticked) for region in self._regions]

    def point_at(self, region: SlideRegion) -> None:
        self.setCurrentItem(self._item(region))

    def remove_current(self) -> None:
        """Remove the selected region, or else the last."""
        if self._regions:
            row = self.currentRow() if self.selectedItems() else self.count() - 1
            self.setCurrentRow(-1)
            del self._regions[row]
            self.takeItem(row)
            self.changed.emit()

    def _item(self, region: SlideRegion) -> QListWidgetItem:
        return self.item(self._regions.index(region))

    def _illustrate(self, region: SlideRegion, pixels: Pixels) -> None:
        if region in self._regions:
            self._item(region).setIcon(thumbnail_icon(pixels))

    def _keep_apart(self, item: QListWidgetItem) -> None:
        region = self._regions[self.row(item)]
        if item.checkState() == Qt.CheckState.Checked:
            for other in self.ticked():
                if other != region and overlap(other, region):
                    self._item(other).setCheckState(Qt.CheckState.Unchecked)
        self.changed.emit()

    def _point_at_selected(self) -> None:
        for item in self.selectedItems():
            self.pointed_at.emit(self._regions[self.row(item)])
