"""The commands that tie the open case to a microscope, and the laboratory's own pages."""

from functools import partial

from PySide6.QtWidgets import QWidget

from xcyt.archive.store import Status
from xcyt.diagnosis.profile import Profile
from xcyt.workflows.analyze import with_profile, with_scale
from xcyt.workflows.laboratory.profiles import profile_to_offer, up_to_date

from ..commands import Commands
from ..panels.profile import ProfileOffer, ProfilePicker
from ..preferences import remember
from ..widgets.controls import run_dialog
from ..workspace import Workspace
from . import Controller


class LaboratoryController(Controller):
    """Its dialogs are imported when they are first wanted, to keep the launch short."""

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        self._profiles = self._archive.profiles.all()
        self.controls = ProfilePicker()
        self.offer = ProfileOffer()
        self.controls.picked.connect(self.use)
        self.controls.scale_wanted.connect(self.set_scale)
        self.offer.accepted.connect(self.use)
        workspace.changed.connect(self._show)
        workspace.opened.connect(self.reread)
        workspace.archive_changed.connect(self.reread)
        add = commands.add
        add(
            "laboratory.scale",
            "Set the &scale of this field…",
            self.set_scale,
            "Ctrl+L",
            when=workspace.can_outline,
            short="Set the scale",
        )
        add(
            "laboratory.choose_profile",
            "Choose this case’s p&rofile",
            self.controls.box.showPopup,
            "Ctrl+Shift+L",
            when=lambda: workspace.editable,
        )
        add("laboratory.set_up", "Set &up a microscope…", self.set_up)
        add("laboratory.profiles", "&Profiles…", self.show_profiles)
        add(
            "laboratory.add_reference",
            "Use this case as a re&ference…",
            self.use_as_reference,
            when=lambda: workspace.shown and not workspace.case.synthetic,
        )
        add("laboratory.validation", "&Validation…", self.validate)
        add("laboratory.refit", "Refit the &model…", self.refit)

    def use(self, profile: Profile | None) -> None:
        self._show()  # The picker names the case's own profile until the change has been made.
        if profile != self._workspace.case.profile:
            self._workspace.apply_in_background(
                "Change profile", partial(with_profile, profile=profile)
            )
            if profile is not None and not profile.built_in:
                remember(self._archive, "last_profile", profile.name)

    def reread(self) -> None:
        """Take up the archive's profiles, and move an unsigned case to its profile's newest."""
        self._profiles = self._archive.profiles.all()
        self._show()
        own = self._workspace.case.profile
        newer = own and any(each.name == own.name and each != own for each in self._profiles)
        if newer and self._workspace.status is Status.DRAFT:
            self._workspace.apply_in_background(
                "Update profile", partial(up_to_date, self._archive)
            )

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
            self._workspace.apply_in_background("Set scale", rescale)

    def set_up(self) -> None:
        from ..dialogs.laboratory.setup import set_up

        shown = self._workspace.shown
        um_per_px = shown.field.um_per_px if shown and not shown.field.synthetic else None
        if profile := set_up(self._archive, self._window, um_per_px=um_per_px):
            remember(self._archive, "last_profile", profile.name)
        self._workspace.archive_changed.emit()

    def show_profiles(self) -> None:
        from ..dialogs.laboratory.profiles import ProfilesDialog

        own = self._workspace.case.profile
        dialog = ProfilesDialog(self._archive, self._window, name=own.name if own else "")
        dialog.case_requested.connect(self._workspace.open)
        run_dialog(dialog)
        self._workspace.archive_changed.emit()

    def use_as_reference(self) -> None:
        from ..dialogs.laboratory.references import ReferenceDialog

        run_dialog(ReferenceDialog(self._archive, self._workspace.case, self._window))
        self._workspace.archive_changed.emit()

    def validate(self) -> None:
        from ..dialogs.laboratory.validation import show_validation

        show_validation(self._archive, self._window)

    def refit(self) -> None:
        from ..dialogs.laboratory.refit import RefitDialog

        dialog = RefitDialog(self._archive, self._window)
        dialog.adopted.connect(self._workspace.reload)
        run_dialog(dialog)

    def _show(self) -> None:
        workspace, case = self._workspace, self._workspace.case
        field = workspace.shown.field if workspace.shown else None
        self.controls.show_case(case, field, self._profiles)
        self.controls.setEnabled(workspace.editable and not case.synthetic)
        offered = None
        if field is not None and case.profile is None and workspace.editable:
            last = self._archive.setting("last_profile") or ""
            offered = profile_to_offer(case, field, self._profiles, last=last)
        self.offer.show_offer(offered)
