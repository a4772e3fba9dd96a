"""Brings files into a case, whether they are chosen, dropped, pasted or sent by the camera."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from xcyt.archive import case_file
from xcyt.archive.patients import mix_up
from xcyt.case import Case
from xcyt.errors import InputError, XcytError, one_line
from xcyt.imaging import folder, reader, slide
from xcyt.imaging.field import Field
from xcyt.nuclei import editing, formats
from xcyt.workflows.analyze import new_to_case, with_new_field, with_profile
from xcyt.workflows.laboratory.profiles import sole_profile

from ...report.wording import counted
from ..canvas.drawing import as_png
from ..commands import Commands
from ..dialogs.cases.backup_and_export import import_case_file
from ..preferences import standing_profile
from ..widgets.controls import message_box, run_dialog, show_message
from ..widgets.file_dialogs import ask_open_paths
from ..widgets.form_dialog import patient_line
from ..workspace import Workspace
from . import Controller

SAMPLES = ("benign", "borderline", "malignant")
Read = Callable[[], Sequence[Field | slide.Slide]]


class FileController(Controller):
    """Files are read in the background, and the open case is untouched until one has been read."""

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        self._folder = ""
        add = commands.add
        new, join = partial(self.choose, join=False), partial(self.choose, join=True)
        add("file.open", "&Open pictures…", new, "Ctrl+O", icon="open", short="Open")
        with commands.enabled_while(lambda: workspace.editable):
            add("file.add_fields", "&Add fields to this case…", join, "Ctrl+Shift+O", icon="add")
        with commands.enabled_while(workspace.can_outline):
            add("file.import_outlines", "&Import outlines…", self.choose_outlines, "Ctrl+I")
        add("file.paste", "&Paste a picture", self.paste, "Ctrl+V")
        for name in SAMPLES:
            add(f"sample.{name}", name.capitalize(), partial(self.open_sample, name))

    def choose(self, *, join: bool) -> None:
        """Ask for pictures or a slide; `join` adds them to the open case instead of a new one."""
        workspace = self._workspace
        join = join or workspace.awaits_picture
        # A draft with no picture may be waiting for this one, or may be somebody else's.
        unsure = not join and workspace.stored and not workspace.viewable
        title = "Add fields to this case" if join else "Open pictures"
        paths = self._ask(title, "Pictures and slides", (*reader.SUFFIXES, *slide.SLIDE_SUFFIXES))
        if paths and (answer := self._ask_which_case() if unsure else join) is not None:
            self.open(paths, join=answer)

    def choose_outlines(self) -> None:
        for path in self._ask("Import outlines", "Outlines", formats.SUFFIXES):
            self.import_outlines(path)

    def open_sample(self, name: str) -> None:
        self.open([Path(str(files("xcyt.sample_images") / f"{name}.png"))], join=False)

    def open(self, paths: Sequence[Path], *, join: bool) -> None:
        profile = self._workspace.case.profile if join else None
        bit_depth = profile.bit_depth if profile else None
        found = folder.case_files(paths)
        reads = [partial(_read, path, bit_depth) for path in found.paths]
        self._read_and_add(reads, join=join, passed_over=found.passed_over)

    def paste(self) -> None:
        data = QApplication.clipboard().mimeData()
        if data is not None and self.accepts(data):
            self.receive(data)()
        else:
            self._workspace.status_message.emit("The clipboard holds no picture or file.")

    def accepts(self, data: QMimeData) -> bool:
        return bool(_local_paths(data)) or data.hasImage()

    def receive(self, data: QMimeData) -> Callable[[], None]:
        """Copy what was dropped or pasted, and return a function that opens it."""
        if paths := _local_paths(data):
            return partial(self._open_dropped, paths)
        # The sender's own PNG, where there is one, keeps its depth and its synthetic mark.
        png = bytes(data.data("image/png").data()) or as_png(QImage(data.imageData()), 100)

        def take() -> None:
            if (join := self._ask_which_case()) is not None:
                self._read_and_add(
                    [lambda: [reader.field_from_bytes(png, "Pasted picture")]], join=join
                )

        return take

    def import_outlines(self, path: Path) -> None:
        """Add a file's outlines, as they are, to the field in view."""
        workspace = self._workspace
        shown = workspace.shown
        if shown is None or not workspace.editable:
            show_message(
                self._window, "Xcyt", f"{path.name} holds outlines: open their picture first."
            )
            return
        case_id = workspace.case.id

        def add(imported: formats.Imported) -> None:
            if workspace.case.id != case_id:
                show_message(
                    self._window, "Xcyt", f"{path.name} was not imported: the case was closed."
                )
                return
            workspace.apply_in_background(
                "Import outlines",
                lambda case: case.with_outlined(
                    editing.with_imported(
                        case.outlined(shown.id), new_to_case(case, shown.id, imported.nuclei)
                    )
                ),
            )
            self._workspace.status_message.emit(
                f"Imported {counted(len(imported.nuclei), 'outline')}."
            )
            if imported.note:
                show_message(self._window, "Import outlines", f"{path.name}: {imported.note}.")

        workspace.jobs.start(lambda _: formats.read_outlines(path, shown.field), add)

    def _open_dropped(self, paths: list[Path]) -> None:
        """Send each dropped file where its kind belongs."""
        vectors = (*formats.GEOJSON, *formats.IMAGEJ)
        suffixes = {path.suffix.lower() for path in paths}
        if suffixes == {case_file.SUFFIX}:
            for path in paths:
                import_case_file(self._workspace.archive, self._window, self._workspace.open, path)
        elif suffixes.issubset(formats.VECTORS):
            for path in paths:
                self.import_outlines(path)
        elif suffixes.intersection(vectors):
            show_message(self._window, "Xcyt", "Drop the picture first, and then its outlines.")
        elif (join := self._ask_which_case()) is not None:
            self.open(paths, join=join)

    def _ask_which_case(self) -> bool | None:
        """Whether to join the open case. Guessing could put a picture with the wrong patient."""
        case = self._workspace.case
        if not self._workspace.editable or case.synthetic:
            return False
        if self._workspace.awaits_picture:
            return True
        question = f"Does the picture belong to the open case?\n\n{patient_line(case.details)}"
        box = message_box(self._window, "Which case?", question)
        join = box.addButton("&Add to this case", QMessageBox.ButtonRole.YesRole)
        new = box.addButton("Start a &new case", QMessageBox.ButtonRole.NoRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(new)
        run_dialog(box)
        clicked = box.clickedButton()
        return clicked is join if clicked in (join, new) else None

    def _ask(self, title: str, kind: str, suffixes: Sequence[str]) -> list[Path]:
        paths = ask_open_paths(self._window, title, {kind: suffixes}, start=self._folder)
        if paths:
            self._folder = str(paths[0].parent)
        return paths

    def _read_and_add(
        self, reads: Sequence[Read], *, join: bool, passed_over: Sequence[str] = ()
    ) -> None:
        """Add the fields and slides that can be read, and then name the files that could not."""
        errors = list(passed_over)

        @cache
        def fields() -> list[Field | slide.Slide]:
            read: list[Field | slide.Slide] = []
            for each in reads:
                try:
                    read += each()
                except (XcytError, OSError) as error:
                    errors.append(one_line(error))
            if not read:
                raise XcytError(" ".join(errors))
            return read

        def added(case: Case) -> Case:
            after = reduce(_with, fields(), case)
            details = replace(case.details, accession="")
            new = replace(
                after,
                fields=after.fields[len(case.fields) :],
                slides=after.slides[len(case.slides) :],
                details=details,
            )
            if found := mix_up(self._archive, new):
                raise InputError(f"{found} It was not added.")
            return after if case.fields or case.profile else self._with_standing_profile(after)

        def report() -> None:
            if errors:
                show_message(self._window, "Some files were not opened", "\n".join(errors))

        if join:
            self._workspace.apply_in_background("Add fields", added, then=report)
        else:
            self._workspace.start_in_background(added, then=report)

    def _with_standing_profile(self, case: Case) -> Case:
        name = standing_profile(self._archive)
        sole = sole_profile(case, self._archive.profiles.all()) if name else None
        return with_profile(case, sole) if sole and sole.name == name else case


def _read(path: Path, bit_depth: int | None) -> Sequence[Field | slide.Slide]:
    if not slide.is_slide(path):
        return reader.read_fields(path, bit_depth=bit_depth)
    opened = slide.Slide(path)
    _ = opened.key  # So that one whose pixels cannot be read is passed over like any other file.
    return [opened]


def _with(case: Case, added: Field | slide.Slide) -> Case:
    if isinstance(added, Field):
        return with_new_field(case, added)
    from xcyt.workflows.slide_review import with_slide

    return with_slide(case, added)


def _local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
