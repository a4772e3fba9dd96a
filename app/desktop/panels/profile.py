"""The open case's profile and scale, and the offer of a likely one for a new picture."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from xcyt.diagnosis.profile import FROM_RED_CELLS, SYNTHETIC, WISCONSIN, Profile
from xcyt.imaging.field import Field

from ..widgets.controls import Choice, button, label
from ..widgets.layouts import NO_MARGINS, Section, row


def profile_name(profile: Profile | None) -> str:
    if profile is None:
        return "No profile"
    built_in = {WISCONSIN.name: "Wisconsin camera", SYNTHETIC.name: "Synthetic sample"}
    return built_in[profile.name] if profile.built_in else profile.name


def scale_words(um_per_px: float, source: str) -> str:
    return f"{'about ' if source == FROM_RED_CELLS else ''}{um_per_px:.3g} µm/px"


class ProfilePicker(QWidget):
    picked = Signal(object)
    """A profile, or None."""

    def __init__(self) -> None:
        super().__init__()
        self._profiles: list[Profile | None] = []
        self.box = Choice[int]({}, name="Profile")
        # The keys stay with the field, where an arrow pans; here it would change the profile.
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.box.setFixedWidth(168)
        self.box.activated.connect(lambda: self.picked.emit(self._profiles[self.box.value()]))
        self.scale = QToolButton()
        self.scale.setAccessibleName("Scale")
        self.setLayout(row(self.scale, self.box, margins=NO_MARGINS))

    def show_profile(
        self, own: Profile | None, field: Field | None, profiles: list[Profile]
    ) -> None:
        self._profiles = [None, *profiles, WISCONSIN]
        names = [profile_name(each) for each in self._profiles]
        if own and own not in self._profiles:  # An earlier version, or the samples' own.
            self._profiles.append(own)
            names.append(profile_name(own) if own.built_in else own.title)
        self.box.offer(dict(enumerate(names)))
        self.box.set_value(self._profiles.index(own))
        self.box.setToolTip(f"<qt>{escape(self.box.currentText())}</qt>")
        self.scale.setVisible(field is not None)
        if field is not None:
            unknown = "Cohort’s pixels" if own == WISCONSIN else "Scale unknown"
            self.scale.setText(
                scale_words(field.um_per_px, field.scale_source) if field.um_per_px else unknown
            )


class Offer(Section):
    """A profile or a scale is offered and not assumed: a wrong one would give wrong numbers."""

    always_wanted = Signal()

    def __init__(self) -> None:
        super().__init__("banner")
        self._accept: Callable[[], object] = lambda: None
        self.words = label()
        self.use = button("", lambda: self._accept(), True)
        self.always = button("Always", self.always_wanted.emit)
        self.always.setToolTip(
            "Use it for every new picture on this computer that fits no other profile.\n"
            "Not for a camera that also serves an objective or a stain that has no profile."
        )
        parts = (self.words, self.always, self.use)
        self.setLayout(row(*parts, grow=self.words, margins=(12, 5, 10, 5)))

    def ask(
        self, question: str, answer: str, accept: Callable[[], object], *, always: bool = False
    ) -> None:
        """With `always`, the answer can be given once for all."""
        self._accept = accept
        self.always.setVisible(always)
        self.words.setText(question)
        self.use.setText(answer)
        self.show()
