"""The scale of one picture: kept from its file, typed, or measured with a line."""

from dataclasses import replace

from PySide6.QtWidgets import QHBoxLayout, QWidget

from xcyt.errors import InputError
from xcyt.imaging.field import Field
from xcyt.models.profile import TYPED, Profile, calibrated, own_scale

from ..cases.form import FormDialog
from ..widgets import NumberEdit, label
from .ruler import Ruler

_SHORTEST_LINE_PX = 50
"""A pixel's slip at each end is then 4% of the scale, and 8% of every area."""


class ScaleDialog(FormDialog):
    """Once accepted, `um_per_px` (None for unknown) and `source` are for `analysis.with_scale`."""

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
            row = QHBoxLayout()
            row.setSpacing(10)
            row.addWidget(edit)
            row.addWidget(note, 1)
            name = label(words)
            name.setWordWrap(False)
            name.setBuddy(edit)
            self.form.addRow(name, row)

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
        if self.source != TYPED and 0 < (self.ruler.length_px or 0) < _SHORTEST_LINE_PX:
            raise InputError(f"Draw a line at least {_SHORTEST_LINE_PX} pixels long")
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
