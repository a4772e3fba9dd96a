"""The slide's groups side by side, the most atypical first, each to be accepted or rejected."""

from collections import OrderedDict, deque
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPen, QPolygon
from PySide6.QtWidgets import QListView, QScrollBar, QStyle, QStyleOptionViewItem

from xcyt.imaging.field import SlideRegion
from xcyt.imaging.slide import Slide
from xcyt.progress import Progress
from xcyt.workflows.scan import Group, Scan

from ...report.fonts import font
from ...report.wording import counted
from ..canvas.drawing import TAG_GROUND, as_image
from ..jobs import Jobs
from ..widgets.painted_list import PaintedList, draw_chosen
from ..widgets.theme import colours
from .marks import FIELD, REJECTED
from .review import Reviewing, Verdict

_IN_A_ROW_PX, _IN_A_GRID_PX = 108, 160
_SPAN_UM, _SPAN_PX = 64, 256
"""Every picture spans the same, so that sizes can be compared."""
_PAGE = 120
_KEPT_PICTURES = 300
_BUTTON_PX = 22
_STROKES = {
    Verdict.ACCEPTED: [[(6, 11), (10, 15), (16, 7)]],
    Verdict.REJECTED: [[(7, 7), (15, 15)], [(15, 7), (7, 15)]],
}


class GroupGallery(PaintedList):
    """One row, or a grid. It lists a page of groups more whenever its end is reached."""

    opened = Signal()
    """The current group is to be seen on the slide."""

    def __init__(self, reviewing: Reviewing) -> None:
        super().__init__("Groups", QStringListModel(), QSize(), self._paint)
        self.reviewing = reviewing
        self.pictures = GroupPictures(self)
        self.side_px = _IN_A_ROW_PX
        self._scan: Scan | None = None
        self._following = False
        self.setFlow(QListView.Flow.LeftToRight)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            bar.valueChanged.connect(partial(self._scrolled, bar))
        self.selectionModel().selectionChanged.connect(self._pass_selection)
        self.show_grid(False)

    def show_grid(self, grid: bool) -> None:
        self.side_px = _IN_A_GRID_PX if grid else _IN_A_ROW_PX
        self.cell = QSize(self.side_px + 8, self.side_px + 23)
        self.setWrapping(grid)
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if grid else policy.ScrollBarAlwaysOff
        )
        self.setMinimumHeight(self.cell.height() + 12)
        self.setMaximumHeight(10_000 if grid else self.minimumHeight())
        self.doItemsLayout()
        self.scrollTo(self.currentIndex())

    def refresh(self) -> None:
        scan, rank = self.reviewing.scan, self.reviewing.rank
        self._following = True
        if scan is not self._scan:
            self._scan = scan
            self._list(max(self.rows.rowCount(), _PAGE))
        if rank + 6 > self.rows.rowCount():
            self._list(rank + _PAGE)
        if not rank:
            self.selectionModel().clear()
        elif self.selectedIndexes() != [self.rows.index(rank - 1)]:
            self.scrollTo(self.rows.index(rank))  # The one that comes next is in sight too.
            self.setCurrentIndex(self.rows.index(rank - 1))
        self._following = False
        self.viewport().update()

    def button(self, cell: QRect, verdict: Verdict) -> QRect:
        """Where in a group's cell a click gives it this verdict, or takes that back."""
        right = self.side_px + 1 - _BUTTON_PX
        corner = cell.topLeft() + QPoint(7 if verdict is Verdict.ACCEPTED else right, 7)
        return QRect(corner, QSize(_BUTTON_PX, _BUTTON_PX))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, reviewing = event.position().toPoint(), self.reviewing
        index = self.indexAt(point)
        if not index.isValid():
            return
        rank, left = index.row() + 1, event.button() == Qt.MouseButton.LeftButton
        for verdict in _STROKES if left and reviewing.can_decide else ():
            if self.button(self.visualRect(index), verdict).contains(point):
                again = reviewing.verdict(rank) is verdict
                reviewing.decide(rank, Verdict.UNDECIDED if again else verdict)
                return
        reviewing.go_to(rank)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """A drag chooses nothing: the list may have scrolled under the cursor."""

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.opened.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def _list(self, most: int) -> None:
        self.set_count(min(most, len(self._scan.groups)) if self._scan else 0)

    def _scrolled(self, bar: QScrollBar, value: int) -> None:
        if 0 < value == bar.maximum():
            self._list(self.rows.rowCount() + _PAGE)

    def _pass_selection(self) -> None:
        for index in [] if self._following else self.selectedIndexes():
            self.reviewing.go_to(index.row() + 1)

    def _paint(self, painter: QPainter, option: QStyleOptionViewItem, row: int) -> None:
        """A group's picture over its rank and size, with a tick and a cross to click."""
        reviewing, rank, side = self.reviewing, row + 1, self.side_px
        slide, scan = reviewing.slide, reviewing.scan
        if slide is None or scan is None or rank > len(scan.groups):
            return
        group, verdict = scan.groups[row], reviewing.verdict(rank)
        frame = QRect(option.rect.left() + 4, option.rect.top() + 4, side, side)
        current = rank == reviewing.rank
        painter.fillRect(frame, QColor(colours().hover))
        side_px = round(side * self.devicePixelRatioF())
        if image := self.pictures.get(slide, scan, group, side_px):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(frame, image)
        if verdict is Verdict.REJECTED:
            painter.fillRect(frame, QColor(128, 132, 140, 150))
        if current:
            draw_chosen(painter, frame)
        offered = current or bool(option.state & QStyle.StateFlag.State_MouseOver)
        for each in _STROKES:
            if each is verdict or (offered and reviewing.can_decide):
                _draw_button(painter, self.button(option.rect, each), each, on=each is verdict)
        below = QRect(frame.left(), frame.bottom() + 4, side, 15)
        painter.setFont(font(11, bold=True))
        painter.setPen(QColor(colours().muted if verdict is Verdict.REJECTED else colours().text))
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, number := f"#{rank:,}")
        below.setLeft(below.left() + painter.fontMetrics().horizontalAdvance(number) + 8)
        painter.setFont(font(11))
        words = counted(len(group.members), "cell") if verdict is Verdict.UNDECIDED else verdict
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, words)


class GroupPictures:
    """Reads the groups' pictures in the background, only those that were lately in view."""

    def __init__(self, gallery: GroupGallery) -> None:
        self._gallery = gallery
        self._jobs = Jobs(gallery)
        self._images: OrderedDict[tuple[str, SlideRegion, int], QImage] = OrderedDict()
        self._wanted: deque[tuple[Slide, SlideRegion, int]] = deque(maxlen=60)

    def get(self, slide: Slide, scan: Scan, group: Group, side_px: int) -> QImage | None:
        """A square of the group that has its most atypical nucleus; None until it has been read."""
        span = _SPAN_UM / scan.um_per_px if scan.um_per_px else _SPAN_PX
        centres = scan.nuclei.centres[group.members]
        worst = centres[np.nan_to_num(scan.atypia[group.members], nan=-np.inf).argmax()]
        middle = centres.mean(axis=0).clip(worst - span / 4, worst + span / 4)
        corner = (middle - span / 2).clip(
            0, np.maximum([slide.width - span, slide.height - span], 0)
        )
        wanted = (slide, slide.region(corner[0], corner[1], span, span), side_px)
        image = self._images.get((slide.key, *wanted[1:]))
        if image is None and wanted not in self._wanted:
            self._wanted.append(wanted)
            if not self._jobs.busy:
                self._read_next()
        return image

    def _read_next(self) -> None:
        slide, region, side_px = wanted = self._wanted[0]

        def read(_: Progress) -> QImage:
            return as_image(slide.read(region, max(region.width / side_px, 1)))

        def keep(image: QImage) -> None:
            self._images[slide.key, region, side_px] = image
            if len(self._images) > _KEPT_PICTURES:
                self._images.popitem(last=False)
            if wanted in self._wanted:
                self._wanted.remove(wanted)
            if self._wanted:
                self._read_next()
            self._gallery.viewport().update()

        # The slide's view reports a part that cannot be read.
        self._jobs.start(read, keep, failed=lambda _: keep(QImage()))


def _draw_button(painter: QPainter, box: QRect, verdict: Verdict, *, on: bool) -> None:
    given = FIELD if verdict is Verdict.ACCEPTED else TAG_GROUND
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor("white") if on else REJECTED, 1))
    painter.setBrush(given if on else QColor(255, 255, 255, 225))
    painter.drawEllipse(QRectF(box))
    painter.setPen(QPen(QColor("white") if on else REJECTED, 2, c=Qt.PenCapStyle.RoundCap))
    for stroke in _STROKES[verdict]:
        painter.drawPolyline(QPolygon([box.topLeft() + QPoint(*point) for point in stroke]))
