"""The scale of one picture: kept from its file, typed, or measured on a line or on red cells."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QCheckBox, QWidget

from xcyt.diagnosis.profile import (
    FEWEST_RED_CELLS,
    FROM_RED_CELLS,
    TYPED,
    Profile,
    calibrated,
    own_scale,
    red_cell_scale,
)
from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.imaging.scale import check_line_length
from xcyt.nuclei.index import Point

from ...canvas.drawing import draw_measure
from ...canvas.gestures import Gesture, Stroke
from ...canvas.picture import Picture
from ...canvas.viewport import Viewport
from ...widgets.controls import NumberEdit, label
from ...widgets.form_dialog import FormDialog
from ...widgets.layouts import row
from ...widgets.theme import colours

_GRIP_PX = 9
_RED_CELL_ZOOM = 2.5
"""In a whole field a red cell is too small to drag across truly."""


class Ruler(Viewport):
    """Drag to draw the line, or to move either end. Shift keeps it level or upright.

    With `several`, each drag elsewhere adds a line, and the earlier ones stay.
    """

    measured = Signal()

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.ends: tuple[Point, Point] | None = None
        self.several, self.earlier = False, list[tuple[Point, Point]]()
        self._picture = Picture(field.pixels)
        self.setAccessibleName("Picture to draw a line of known length on")
        self.frame((field.width, field.height))

    @property
    def length_px(self) -> float | None:
        return math.dist(*self.ends) if self.ends else None

    @property
    def lines(self) -> list[tuple[Point, Point]]:
        return [*self.earlier, *([self.ends] if self.ends else [])]

    def start_again(self, *, several: bool) -> None:
        self.several, self.earlier, self.ends = several, [], None
        self.update()

    def gesture_from(self, point: Point, modifiers: Qt.KeyboardModifier) -> Gesture:
        fixed = point
        if self.ends:
            near, far = sorted(self.ends, key=lambda end: math.dist(end, point))
            if math.dist(near, point) * self.camera.zoom <= _GRIP_PX:
                fixed = far
            elif self.several:
                self.earlier.append(self.ends)
        self.ends = (fixed, point)
        stretch = partial(self._stretch, fixed)
        return Stroke([point], slop=0, on_move=stretch, on_click=self._end, on_stroke=self._end)

    def _stretch(self, fixed: Point, _: Point, point: Point) -> None:
        (x, y), (to_x, to_y) = fixed, point
        if QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier:
            point = (to_x, y) if abs(to_x - x) > abs(to_y - y) else (x, to_y)
        self.ends = (fixed, point)

    def _end(self, _: object) -> None:
        if (self.length_px or 0) * self.camera.zoom < _GRIP_PX:
            self.ends = None
        self.measured.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().line))
            self._picture.draw(painter, self.camera, device_ratio=self.devicePixelRatioF())
            pens = QPen(QColor("#10151c"), 3.5), QPen(QColor("#ffe94d"), 1.5)
            for ends in self.lines:
                draw_measure(painter, self.camera, ends, _GRIP_PX / (1 + self.several), pens)


class ScaleDialog(FormDialog):
    """Once accepted, `um_per_px` (None for unknown) and `source` are for `analyze.with_scale`."""

    def __init__(
        self,
        field: Field,
        profile: Profile | None = None,
        parent: QWidget | None = None,
        *,
        red_cells: bool = True,
    ) -> None:
        about = (
            f"{field.name or 'Picture'}: type the length that one pixel covers on the slide, or "
            "drag a line along a stage micrometer or a scale bar and say how long it is."
        )
        super().__init__("Scale", "Set scale", parent, about=about, width=800)
        self._field, self._profile = field, profile
        self.um_per_px, self.source = own_scale(field)

        self.ruler = Ruler(field)
        self.ruler.setMinimumHeight(380)
        self.scale = NumberEdit(self.um_per_px, placeholder="Unknown")
        self.length = NumberEdit(low=0.1, high=100_000, placeholder="Such as 100")
        self.origin = label("", "muted")
        self.drawn = label("", "muted")
        self.add_wide(self.ruler)
        for words, edit, note in (
            ("Microns a &pixel", self.scale, self.origin),
            ("&Line’s length, µm", self.length, self.drawn),
        ):
            edit.setFixedWidth(130)
            name = label(words, wrap=False)
            name.setBuddy(edit)
            self.form.addRow(name, row(edit, note, grow=note, spacing=10))

        self.red_cells = QCheckBox("No scale bar: drag across a few round &red cells instead")
        self.red_cells.toggled.connect(self._use_red_cells)
        if red_cells:
            self.add_row("", self.red_cells)
        self.ruler.measured.connect(self._line_drawn)
        self.length.textEdited.connect(self._measure)
        self.scale.textEdited.connect(lambda: self._from(TYPED))
        self._from(self.source)
        self._measure()
        self.finish(self.scale)

    def commit(self) -> None:
        if self.source == TYPED:
            self.um_per_px = self.scale.value()
        elif self.red_cells.isChecked():
            self.um_per_px = red_cell_scale([math.dist(*ends) for ends in self.ruler.lines])
        elif self.ruler.ends and self.length.value() is None:
            raise InputError("Say how long the line is, in microns")
        elif self.ruler.length_px:
            check_line_length(self.ruler.length_px)
        bare = replace(self._field, um_per_px=None, scale_source="")
        calibrated(bare, self._profile, um_per_px=self.um_per_px, source=self.source)

    def _use_red_cells(self, ticked: bool) -> None:
        self.ruler.start_again(several=ticked)
        self.ruler.zoom_to(self.ruler.camera.fitting_zoom * (_RED_CELL_ZOOM if ticked else 1))
        self.length.setEnabled(not ticked)
        self.um_per_px, source = (None, FROM_RED_CELLS) if ticked else own_scale(self._field)
        self.scale.set_value(self.um_per_px)
        self._from(source)
        self._line_drawn()
        self.ruler.setFocus()

    def _count_red_cells(self) -> None:
        widths = [math.dist(*ends) for ends in self.ruler.lines]
        self.drawn.setText(
            f"Marked: {len(widths)}, of {FEWEST_RED_CELLS} or more. The wheel zooms, and the "
            "arrows pan."
        )
        if len(widths) >= FEWEST_RED_CELLS:
            self.show_text(self.fault, "")
            self.scale.set_value(red_cell_scale(widths))
            self._from(FROM_RED_CELLS)

    def _line_drawn(self) -> None:
        if self.red_cells.isChecked():
            self._count_red_cells()
            return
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
            rough = ", so only approximate" if source == FROM_RED_CELLS else ""
            self.origin.setText(f"Source: {source}{rough}")
        elif profile and profile.um_per_px:
            self.origin.setText(f"Left blank, it is the profile’s {profile.um_per_px:.4g}.")
        else:
            self.origin.setText("Left blank, sizes are in pixels.")
