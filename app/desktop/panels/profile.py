"""The open case's profile and scale, and the offer of a likely profile for a new picture."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from xcyt.case import Case
from xcyt.diagnosis.profile import SYNTHETIC, WISCONSIN, Profile
from xcyt.imaging.field import Field

from ..widgets.controls import NoWheelComboBox, button, label
from ..widgets.layouts import NO_MARGINS, row


def _in_words(profile: Profile | None) -> str:
    if profile is None:
        return "No profile"
    built_in = {WISCONSIN.name: "Wisconsin camera", SYNTHETIC.name: "Synthetic sample"}
    return built_in[profile.name] if profile.built_in else profile.name


class ProfilePicker(QWidget):
    picked = Signal(object)
    """A profile, or None."""
    scale_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._choices: list[Profile | None] = []
        self.box = NoWheelComboBox()
        # The keys stay with the field, where an arrow pans; here it would change the profile.
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.box.setAccessibleName("Profile")
        self.box.setFixedWidth(168)
        self.box.activated.connect(lambda place: self.picked.emit(self._choices[place]))
        self.scale = QToolButton()
        self.scale.setAccessibleName("Scale")
        self.scale.clicked.connect(self.scale_wanted)
        self.setLayout(row(self.scale, self.box, margins=NO_MARGINS))

    def show_case(self, case: Case, field: Field | None, profiles: list[Profile]) -> None:
        choices = [None, *profiles, WISCONSIN]
        if case.profile not in choices:  # An earlier version, or the samples' own.
            choices.append(case.profile)
        if choices != self._choices:
            self._choices = choices
            self.box.clear()
            self.box.addItems([_in_words(each) for each in choices])
            if case.profile and not case.profile.built_in and case.profile not in profiles:
                self.box.setItemText(len(choices) - 1, case.profile.title)
        self.box.setCurrentIndex(choices.index(case.profile))
        self.scale.setVisible(field is not None)
        if field is not None:
            unknown = "Cohort’s pixels" if case.profile == WISCONSIN else "Scale unknown"
            self.scale.setText(f"{field.um_per_px:.3g} µm/px" if field.um_per_px else unknown)


class ProfileOffer(QWidget):
    """A profile is offered and never assumed: a wrong one would give a confident wrong number."""

    accepted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._offered: Profile | None = None
        self.setProperty("role", "banner")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.words = label()
        self.use = button("&Use this profile", lambda: self.accepted.emit(self._offered), True)
        self.setLayout(row(self.words, self.use, grow=self.words, margins=(12, 5, 10, 5)))

    def show_offer(self, profile: Profile | None) -> None:
        self._offered = profile
        self.setVisible(profile is not None)
        if profile is not None:
            self.words.setText(
                f"This picture fits the profile {profile.name}. Was it taken that way?"
            )
