"""The commands that tie the open case to a microscope, and the laboratory's own pages."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from xcyt.archive.store import Status
from xcyt.diagnosis.profile import Profile, contradiction
from xcyt.workflows.analyze import with_profile, with_scale
from xcyt.workflows.laboratory.profiles import likely_profile, up_to_date

from ..panels.profile import ProfileOffer, ProfilePicker
from ..preferences import remember
from ..widgets.controls import run_dialog
from ..workspace import Workspace


class Calibration(QObject):
    """Its dialogs are imported when they are first wanted, to keep the launch short."""

    archive_changed = Signal()

    def __init__(self, workspace: Workspace, window: QWidget) -> None:
        super().__init__(window)
        self._workspace, self._archive, self._window = workspace, workspace.archive, window
        self._profiles = self._archive.profiles.all()
        self.controls = ProfilePicker()
        self.offer = ProfileOffer()
        self.controls.picked.connect(self.use)
        self.controls.scale_wanted.connect(self.set_scale)
        self.offer.accepted.connect(self.use)
        workspace.changed.connect(self._show)
        workspace.opened.connect(self.reread)

    def choose(self) -> None:
        self.controls.box.showPopup()

    def use(self, profile: Profile | None) -> None:
        self._show()  # The picker names the case's own profile until the change has been made.
        if profile != self._workspace.case.profile:
            self._workspace.apply_slowly("Change profile", partial(with_profile, profile=profile))
            if profile is not None and not profile.built_in:
                remember(self._archive, "last_profile", profile.name)

    def reread(self) -> None:
        """Take up the archive's profiles, and move an unsigned case to its profile's newest."""
        self._profiles = self._archive.profiles.all()
        self._show()
        own = self._workspace.case.profile
        newer = own and any(each.name == own.name and each != own for each in self._profiles)
        if newer and self._workspace.status is Status.DRAFT:
            self._workspace.apply_slowly("Update profile", partial(up_to_date, self._archive))

    def set_scale(self) -> None:
        from ..dialogs.laboratory.scale import ScaleDialog

        shown = self._workspace.shown
        if shown is None:
            return
        dialog = ScaleDialog(shown.field, self._workspace.case.profile, self._window)
        if run_dialog(dialog):
            rescale = partial(
                with_scale, field_id=shown.id, um_per_px=dialog.um_per_px, source=dialog.source
            )
            self._workspace.apply_slowly("Set scale", rescale)

    def set_up(self) -> None:
        from ..dialogs.laboratory.setup import set_up

        shown = self._workspace.shown
        um_per_px = shown.field.um_per_px if shown and not shown.field.synthetic else None
        if profile := set_up(self._archive, self._window, um_per_px=um_per_px):
            remember(self._archive, "last_profile", profile.name)
        self._profiles_changed()

    def show_profiles(self) -> None:
        from ..dialogs.laboratory.profiles import ProfilesDialog

        own = self._workspace.case.profile
        dialog = ProfilesDialog(self._archive, self._window, name=own.name if own else "")
        dialog.case_requested.connect(self._workspace.open)
        run_dialog(dialog)
        self._profiles_changed()

    def use_as_reference(self) -> None:
        from ..dialogs.laboratory.references import ReferenceDialog

        run_dialog(ReferenceDialog(self._archive, self._workspace.case, self._window))
        self._profiles_changed()

    def validate(self) -> None:
        from ..dialogs.laboratory.validation import show_validation

        show_validation(self._archive, self._window)

    def refit(self) -> None:
        from ..dialogs.laboratory.refit import RefitDialog

        dialog = RefitDialog(self._archive, self._window)
        dialog.adopted.connect(self._workspace.reload)
        run_dialog(dialog)

    def _profiles_changed(self) -> None:
        self.reread()
        self.archive_changed.emit()

    def _show(self) -> None:
        workspace, case = self._workspace, self._workspace.case
        field = workspace.shown.field if workspace.shown else None
        self.controls.show_case(case, field, self._profiles)
        self.controls.setEnabled(workspace.editable and not case.synthetic)
        offered = None
        if field is not None and case.profile is None and workspace.editable:
            last = self._archive.setting("last_profile") or ""
            fitting = [
                profile
                for profile in self._profiles
                if not any(contradiction(each.field, profile) for each in case.fields)
            ]
            offered = likely_profile(field, fitting, last=last)
        self.offer.show_offer(offered)
