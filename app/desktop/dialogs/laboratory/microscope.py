"""The form that describes a profile's microscope, for a new profile or an existing one."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from xcyt.archive.case_file import FIXATIONS, STAINS
from xcyt.archive.store import Archive
from xcyt.diagnosis.profile import Profile
from xcyt.imaging.field import Field
from xcyt.imaging.reader import SUFFIXES, read_field
from xcyt.workflows.laboratory import profiles

from ...widgets.controls import Choice, NumberEdit, button, label, open_dialog, suggesting
from ...widgets.file_dialogs import ask_open_path
from ...widgets.form_dialog import FormDialog
from ...widgets.layouts import row
from ...widgets.progress import ProgressDialog
from .scale import ScaleDialog

_DEPTHS = {None: "Automatic"} | {depth: f"{depth} bits" for depth in profiles.BIT_DEPTHS}


class MicroscopeDialog(FormDialog):
    """Stores a new profile, or the next version of one. Once accepted, it is `profile`."""

    def __init__(
        self,
        archive: Archive,
        profile: Profile | None = None,
        parent: QWidget | None = None,
        *,
        um_per_px: float | None = None,
    ) -> None:
        """`um_per_px` is offered for a new profile, as that of the picture in hand."""
        about = (
            "Step 1 of 3. A profile is one microscope, objective and preparation: another "
            "objective, camera, stain or fixation needs another profile."
        )
        super().__init__(
            "Edit profile" if profile else "Set up a microscope",
            "Save" if profile else "Next",
            parent,
            about="" if profile else about,
            width=560,
        )
        self._archive, self.profile = archive, profile
        shown = profile or Profile(name="", um_per_px=um_per_px)
        self.name = self.add_row("&Name", QLineEdit(shown.name))
        self.name.setPlaceholderText("Such as Room 2, 40×, Papanicolaou")
        self.name.setEnabled(profile is None)
        self.stain = self.add_row("&Stain", suggesting(STAINS, shown.stain))
        self.fixation = self.add_row("&Fixation", suggesting(FIXATIONS, shown.fixation))
        self.scale = NumberEdit(shown.um_per_px, placeholder="Unknown")
        measure = button("Measure a stage &micrometer…", self._ask_micrometer)
        scale_name = label("Microns a &pixel", wrap=False)
        scale_name.setBuddy(self.scale)
        self.form.addRow(scale_name, row(self.scale, measure, grow=self.scale, spacing=8))
        optional = "Optional. It gives sizes in microns; the model needs none."
        self.add_row("", label(optional, "muted"))
        self.bit_depth = self.add_row("&Camera’s depth", Choice(_DEPTHS, shown.bit_depth))
        self.one_size = QCheckBox()
        if size := shown.image_size:
            self.one_size.setText(f"&Refuse pictures that are not {size[0]} × {size[1]} pixels")
            self.add_row("", self.one_size).setChecked(True)
        self.finish(self.scale if profile else self.name)

    def commit(self) -> None:
        described = replace(
            self.profile or Profile(name=self.name.text()),
            um_per_px=self.scale.value(),
            bit_depth=self.bit_depth.value(),
            stain=self.stain.currentText(),
            fixation=self.fixation.currentText(),
        )
        if self.profile is None:
            self.profile = profiles.create(self._archive, described)
        else:
            size = self.profile.image_size if self.one_size.isChecked() else None
            self.profile = profiles.edit(
                self._archive, self.profile, replace(described, image_size=size)
            )

    def measure_micrometer(self, path: Path) -> None:
        """Open a picture of a stage micrometer, for a line to be drawn on it."""
        waiting = ProgressDialog("Opening the picture", self, reads_only=True)
        waiting.run(lambda _: read_field(path), self._measure)

    def _ask_micrometer(self) -> None:
        if path := ask_open_path(self, "A picture of a stage micrometer", {"Pictures": SUFFIXES}):
            self.measure_micrometer(path)

    def _measure(self, field: Field) -> None:
        dialog = ScaleDialog(field, parent=self, red_cells=False)
        dialog.accepted.connect(lambda: self.scale.set_value(dialog.um_per_px))
        open_dialog(dialog)
