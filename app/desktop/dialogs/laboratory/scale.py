"""The scale of one picture: kept from its file, typed, or measured with a line."""

import math
from dataclasses import replace

from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from xcyt.diagnosis.profile import TYPED, Profile, calibrated, own_scale
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.imaging.scale import check_line_length
from xcyt.nuclei.index import Point

from ...canvas.picture import Picture
from ...canvas.viewport import Viewport
from ...widgets.controls import NumberEdit, label
from ...widgets.form_dialog import FormDialog
from ...widgets.layouts import row
from ...widgets.theme import colours

_GRIP_PX = 9


class Ruler(Viewport):
    """Drag to draw the line, or to move either end. Shift keeps it level or upright."""

    measured = Signal()

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.ends: tuple[Point, Point] | None = None
        self._picture = Picture(field.pixels)
        self._dragging = False
        self.setAccessibleName("Picture to draw a line of known length on")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.frame((field.width, field.height))

    @property
    def length_px(self) -> float | None:
        return math.dist(*self.ends) if self.ends else None

    def pressed(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        fixed = point
        if self.ends:
            near, far = sorted(self.ends, key=lambda end: math.dist(end, point))
            if math.dist(near, point) * self.camera.zoom <= _GRIP_PX:
                fixed = far
        self.ends, self._dragging = (fixed, point), True
        self.update()

    def pointed(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        if not (self._dragging and self.ends):
            return
        (x, y), (to_x, to_y) = self.ends[0], point
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            point = (to_x, y) if abs(to_x - x) > abs(to_y - y) else (x, to_y)
        self.ends = (self.ends[0], point)
        self.update()

    def released(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.pointed(point, modifiers)
        self._dragging = False
        if (self.length_px or 0) * self.camera.zoom < _GRIP_PX:
            self.ends = None
        self.measured.emit()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().line))
            self._picture.draw(painter, self.camera, device_ratio=self.devicePixelRatioF())
            if self.ends is None:
                return
            line = QLineF(*(QPointF(*self.camera.to_view(end)) for end in self.ends))
            normal = line.normalVector()
            normal.setLength(_GRIP_PX)
            across = normal.p2() - normal.p1()
            bars = [QLineF(end - across, end + across) for end in (line.p1(), line.p2())]
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for pen in (QPen(QColor("#10151c"), 3.5), QPen(QColor("#ffe94d"), 1.5)):
                painter.setPen(pen)
                painter.drawLines([line, *bars])


class ScaleDialog(FormDialog):
    """Once accepted, `um_per_px` (None for unknown) and `source` are for `analyze.with_scale`."""

    def __init__(
        self, field: Field, profile: Profile | None = None, parent: QWidget | None = None
    ) -> None:
        about = (
            f"{field.name or 'Picture'}: type the length that one pixel covers on the slide, or "
            "drag a line along a stage micrometer or a scale bar and say how long it is."
        )
        super().__init__("Scale", "Set scale", parent, about=about, width=720)
        self._field, self._profile = field, profile
        self.um_per_px, self.source = own_scale(field)

        self.ruler = Ruler(field)
        self.ruler.setMinimumHeight(340)
        self.scale = NumberEdit(self.um_per_px, placeholder="Unknown")
        self.length = NumberEdit(low=0.1, high=100_000, placeholder="Such as 100")
        self.origin = label("", "muted")
        self.drawn = label("", "muted")
        self.form.addRow(self.ruler)
        for words, edit, note in (
            ("Microns a &pixel", self.scale, self.origin),
            ("&Line’s length, µm", self.length, self.drawn),
        ):
            edit.setFixedWidth(130)
            name = label(words)
            name.setWordWrap(False)
            name.setBuddy(edit)
            self.form.addRow(name, row(edit, note, grow=note, spacing=10))

        self.ruler.measured.connect(self._line_drawn)
        self.length.textEdited.connect(self._measure)
        self.scale.textEdited.connect(lambda: self._from(TYPED))
        self._from(self.source)
        self._measure()
        self.finish(self.scale)

    def commit(self) -> None:
        if self.source == TYPED:
            self.um_per_px = self.scale.value()
        if self.source != TYPED and self.ruler.ends and self.length.value() is None:
            raise InputError("Say how long the line is, in microns")
        if self.source != TYPED and self.ruler.length_px:
            check_line_length(self.ruler.length_px)
        bare = replace(self._field, um_per_px=None, scale_source="")
        calibrated(bare, self._profile, um_per_px=self.um_per_px)

    def _line_drawn(self) -> None:
        self._measure()
        if self.ruler.ends:
            self.length.setFocus()

    def _measure(self) -> None:
        pixels = self.ruler.length_px
        self.drawn.setText(
            f"The line is {pixels:,.1f} pixels long."
            if pixels
            else "The wheel zooms, and Shift keeps the line straight."
        )
        try:
            microns = self.length.value()
        except InputError:
            return  # It is still being typed; `commit` says what is wrong with it.
        if pixels and microns:
            self.um_per_px = float(f"{microns / pixels:.4g}")
            self.scale.set_value(self.um_per_px)
            self._from(f"a line of {microns:g} µm")

    def _from(self, source: str) -> None:
        self.source = source
        profile = self._profile
        if self.scale.text().strip():
            self.origin.setText(f"Source: {source}")
        elif profile and profile.um_per_px:
            self.origin.setText(f"Left blank, it is the profile’s {profile.um_per_px:.4g}.")
        else:
            self.origin.setText("With neither this nor a profile, there is no diagnosis.")
