"""The commands that tie the open case to a microscope, and the laboratory's own pages."""

import json
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from xcyt.case import Case, OutlinedField
from xcyt.diagnosis.profile import FROM_RED_CELLS, Profile
from xcyt.workflows.analyze import detected_at_scale, with_field_profile, with_profile, with_scale
from xcyt.workflows.laboratory.profiles import (
    as_amended,
    profile_to_offer,
    sole_profile,
    up_to_date,
)

from ..commands import Commands
from ..panels.profile import Offer, ProfilePicker, profile_name, scale_words
from ..preferences import remember, remember_standing_profile, standing_profile
from ..widgets.controls import run_dialog
from ..workspace import Edit, Workspace
from . import Controller


class LaboratoryController(Controller):
    """Its dialogs are imported when they are first wanted, to keep the launch short."""

    profile_offered = Signal(bool)

    def __init__(self, workspace: Workspace, window: QWidget, commands: Commands) -> None:
        super().__init__(workspace, window)
        self._profiles = self._archive.profiles.all()
        self.controls = ProfilePicker()
        self.offer = Offer()
        self.offer.always_wanted.connect(self._use_always)
        self.controls.picked.connect(self.use)
        self.controls.scale.clicked.connect(self.set_scale)
        workspace.changed.connect(self._show)
        workspace.opened.connect(self.reread)
        workspace.archive_changed.connect(self.reread)
        add, enabled_while = commands.add, commands.enabled_while
        with enabled_while(lambda: workspace.editable):
            choose = self.controls.box.showPopup
            add("laboratory.choose_profile", "Choose this case’s p&rofile", choose, "Ctrl+Shift+L")
        self._standing = standing_profile(self._archive)
        with enabled_while(lambda: self._standing or self._may_stand()):
            text, on = "A&lways use this profile", bool(self._standing)
            self._always = add("laboratory.always_profile", text, self._toggle_always, on=on)
        with enabled_while(workspace.can_outline):
            text = "Set the &scale of this field…"
            add("laboratory.scale", text, self.set_scale, "Ctrl+L", short="Set the scale")
            with enabled_while(lambda: self._profiles and not workspace.case.synthetic):
                text = "Choose a profile for &this field only"
                add("laboratory.field_profile", text, self.choose_for_field)
        with enabled_while(lambda: workspace.shown and not workspace.case.synthetic):
            add("laboratory.add_reference", "Use this case as a re&ference…", self.use_as_reference)
        add("laboratory.set_up", "Set &up a microscope…", self.set_up)
        add("laboratory.profiles", "&Profiles…", self.show_profiles)
        add("laboratory.audit", "&Audit…", self.audit)
        add("laboratory.validation", "&Validation…", self.validate)
        add("laboratory.refit", "Refit the &model…", self.refit)

    def use(self, profile: Profile | None) -> None:
        """Give the case this profile; or the field in view alone, if it has one of its own."""
        self._show()  # The picker names the case's own profile until the change has been made.
        shown = self._workspace.shown
        if shown and shown.profile:
            self.use_for_field(profile)
        elif profile != self._workspace.case.profile:
            self._calibrate("Change profile", partial(with_profile, profile=profile))
            if profile is not None and not profile.built_in:
                remember(self._archive, "last_profile", profile.name)

    def _may_stand(self) -> bool:
        """Whether the case's profile is the only one that fits it."""
        case = self._workspace.case
        sole = sole_profile(case, self._profiles)
        return bool(sole and case.profile and sole.name == case.profile.name)

    def _use_always(self) -> None:
        if profile := sole_profile(self._workspace.case, self._profiles):
            self._stand(profile)
            self.use(profile)

    def _toggle_always(self) -> None:
        self._stand(None if self._standing else self._workspace.case.profile)

    def _stand(self, profile: Profile | None) -> None:
        self._standing = profile.name if profile else ""
        remember_standing_profile(self._archive, self._standing or None)
        self._always.setChecked(profile is not None)
        self._workspace.status_message.emit(
            f"New pictures that fit only {profile.name} will take it. See the Laboratory menu."
            if profile
            else "You will be asked for each new picture’s profile."
        )

    def use_for_field(self, profile: Profile | None) -> None:
        if shown := self._workspace.shown:
            edit = partial(with_field_profile, field_id=shown.id, profile=profile)
            self._calibrate("Change the field’s profile", edit)

    def choose_for_field(self) -> None:
        """Pop up the profiles, for a field of another stain than the rest of its case."""
        menu = QMenu(self.controls)
        menu.aboutToHide.connect(menu.deleteLater)
        for profile in (None, *self._profiles):
            name = (
                profile_name(profile).replace("&", "&&") if profile else "As the rest of the case"
            )
            menu.addAction(name, partial(self.use_for_field, profile))
        menu.popup(self.controls.box.mapToGlobal(self.controls.box.rect().bottomLeft()))

    def reread(self) -> None:
        """Take up the archive's profiles, and move an unsigned case to its profile's newest."""
        self._profiles = self._archive.profiles.all()
        self._show()
        own = self._workspace.case.profiles
        newer = any(each.name == old.name and each != old for each in self._profiles for old in own)
        if newer and self._workspace.status.editable:
            signed, archive = self._workspace.before_amendment, self._archive
            update = (
                partial(as_amended, archive, signed) if signed else partial(up_to_date, archive)
            )
            self._workspace.apply_in_background("Update profile", update)

    def set_scale(self) -> None:
        from ..dialogs.laboratory.scale import ScaleDialog

        shown = self._workspace.shown
        if shown is None:
            return
        dialog = ScaleDialog(shown.field, self._workspace.case.profile_of(shown), self._window)
        if run_dialog(dialog):
            self._rescale([shown], dialog.um_per_px, dialog.source)

    def _calibrate(self, name: str, edit: Edit) -> None:
        self._workspace.apply_in_background(name, lambda case: detected_at_scale(case, edit(case)))

    def _rescale(self, fields: list[OutlinedField], um_per_px: float | None, source: str) -> None:
        def rescale(case: Case) -> Case:
            for each in fields:
                case = with_scale(case, each.id, um_per_px, source=source)
            return case

        self._calibrate("Set scale", rescale)
        if um_per_px:
            last = [fields[0].field.width, fields[0].field.height, um_per_px, source]
            remember(self._archive, "last_scale", json.dumps(last))

    def set_up(self) -> None:
        from ..dialogs.laboratory.setup import set_up

        shown = self._workspace.shown
        exact = shown and not shown.field.synthetic and shown.field.scale_source != FROM_RED_CELLS
        um_per_px = shown.field.um_per_px if shown and exact else None
        if profile := set_up(self._archive, self._window, um_per_px=um_per_px):
            remember(self._archive, "last_profile", profile.name)
        self._workspace.archive_changed.emit()

    def show_profiles(self) -> None:
        from ..dialogs.laboratory.profiles import ProfilesDialog

        own = self._workspace.case.profile
        dialog = ProfilesDialog(self._archive, self._window, name=own.name if own else "")
        dialog.case_requested.connect(self._workspace.open_in_background)
        run_dialog(dialog)
        self._workspace.archive_changed.emit()

    def use_as_reference(self) -> None:
        from ..dialogs.laboratory.references import ReferenceDialog

        run_dialog(ReferenceDialog(self._archive, self._workspace.case, self._window))
        self._workspace.archive_changed.emit()

    def audit(self) -> None:
        from ..dialogs.laboratory.audit import show_audit

        show_audit(self._archive, self._window)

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
        shown = workspace.shown
        own = case.profile_of(shown) if shown else case.profile
        self.controls.show_profile(own, shown.field if shown else None, self._profiles)
        self.controls.setEnabled(workspace.editable and not case.synthetic)
        shown = shown or next(iter(case.fields), None)  # A slide is in view.
        without = shown if own is None and workspace.editable else None
        offered = without is not None and self._offer_profile(without)
        if not (offered or (without and self._offer_scale())):
            self.offer.hide()
        self.profile_offered.emit(offered)

    def _offer_profile(self, shown: OutlinedField) -> bool:
        """Offer the likely profile of a field that has none, if there is one."""
        case, last = self._workspace.case, self._archive.setting("last_profile") or ""
        if profile := profile_to_offer(case, shown.field, self._profiles, last=last):
            question = f"Was this picture taken with the set-up of {profile.name}?"
            always = sole_profile(case, self._profiles) is not None
            self.offer.ask(question, "&Use this profile", partial(self.use, profile), always=always)
        return profile is not None

    def _offer_scale(self) -> bool:
        """Offer the last scale that was set, to the fields of that size which have none."""
        *size, um_per_px, source = json.loads(self._archive.setting("last_scale") or "[0, 0, 0, 0]")
        bare = [
            each
            for each in self._workspace.case.fields
            if not (each.field.um_per_px or each.profile)
            and size == [each.field.width, each.field.height]
        ]
        if bare:
            which = (
                f"Were the {len(bare)} fields that have none"
                if bare[1:]
                else f"Was {bare[0].field.name}"
            )
            question = (
                f"The last scale set was {scale_words(um_per_px, source)}. {which} taken at it?"
            )
            self.offer.ask(
                question, "&Use this scale", partial(self._rescale, bare, um_per_px, source)
            )
        return bool(bare)
