"""Signing a report, proposing its category, and the ways to go back on either."""

from dataclasses import astuple, replace
from html import escape

from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QLineEdit,
    QRadioButton,
    QTextBrowser,
    QWidget,
)

from xcyt.archive.exchange import set_aside
from xcyt.archive.history import Action
from xcyt.archive.store import Archive, StoredCase
from xcyt.assessment.result import Assessment
from xcyt.case import Case, Category
from xcyt.errors import InputError
from xcyt.workflows.exchange.delivery import lost_category
from xcyt.workflows.reporting.drafting import Missing, conflicts, missing_step, with_category
from xcyt.workflows.reporting.report_text import written_sections

from ....report import wording
from ....report.fonts import font_warning
from ...widgets.controls import button, label
from ...widgets.form_dialog import CaseForm
from ...widgets.layouts import column, row

_CATEGORIES = {
    Category.INSUFFICIENT: "&Insufficient",
    Category.BENIGN: "&Benign",
    Category.ATYPICAL: "&Atypical",
    Category.SUSPICIOUS: "S&uspicious of malignancy",
    Category.MALIGNANT: "&Malignant",
}
_MISSING = {
    Missing.CATEGORY: "Choose a category",
    Missing.REASON: "Say why the smear is insufficient",
    Missing.ADEQUACY: "The adequacy in the Report tab does not fit this category: only an "
    "inadequate smear is insufficient, and any atypia makes it atypical. Change one of them",
    Missing.CONFLICTS_SEEN: "Tick that you have seen the disagreement, or change the report",
    Missing.REVIEW: "Review the outlines, and tick that you have",
}
_WORDS_WIDTH_PX, _LEAST_WORDS_PX, _FRAME_PX = 620, 110, 48
_SEEN = "I have seen the &disagreement, and my category stands"
_TO_SIGN = "Signing freezes the case. Any later change is a recorded amendment."
_TO_PROPOSE = "The case stays a draft, listed for a pathologist to countersign."


class SignOffDialog(CaseForm):
    """Signs `case`, as the archive last loaded or saved it; a trainee proposes its category.

    Once it is accepted, `stored` is the case as the archive now has it, and `print_wanted` says
    whether the report is to be printed straight away. That is on `printer` if one is named, and
    otherwise from the preview. `reviewed` says that this person has just declared the outlines
    reviewed.
    """

    writes_on_case = True
    stored: StoredCase

    def __init__(
        self,
        archive: Archive,
        case: Case,
        assessment: Assessment,
        parent: QWidget | None = None,
        *,
        printer: str = "",
        reviewed: bool = False,
    ) -> None:
        me = archive.people.me()
        self._proposing = proposing = not me.role.signs
        title, verb = (
            ("Propose a category", "Propo&se") if proposing else ("Sign the report", "&Sign")
        )
        worded = bool(written_sections(case))
        super().__init__(title, verb, archive, case, parent, width=880 if worded else 500)
        self._assessment, self._phrases = assessment, archive.phrases()
        reason = _reason_for_amending(archive, case)
        self._printed = _printed_text(archive, case) + reason
        self.words = QTextBrowser()
        self.words.setAccessibleName("The report’s words")
        self.words.document().setDocumentMargin(8)
        self.categories = {category: QRadioButton(text) for category, text in _CATEGORIES.items()}
        proposer = next((each.proposed_by for each in archive.entries([case.id])), "")
        self.print_wanted = False
        self.and_print = button("Sign and &print" + "…" * (not printer), self._submit_to_print)
        self.buttons.insertWidget(self.buttons.indexOf(self.proceed), self.and_print)
        self.and_print.setHidden(proposing)

        self.add_wide(label(_results(case, assessment)))
        if reason:
            self.add_wide(label(f"It replaces the signed report, for this reason: {reason}"))
        if colleagues := _colleagues(archive, case, proposer):
            self.add_wide(label(colleagues))
        for caution in (*_at_the_hospital(archive, case), *_cautions(case, assessment)):
            self.add_wide(label(caution, "warning"))
        self.add_wide(label("Your category (Yokohama system)", "heading"))
        group = QButtonGroup(self)
        for category, choice in self.categories.items():
            group.addButton(choice)
            choice.setChecked(category is case.category)
        choices = column(*self.categories.values(), None, spacing=8)
        words = column(self.words, None)
        self.form.addRow(row(choices, words, grow=words, spacing=16, margins=(0, 0, 0, 10)))
        self.words.setVisible(worded)
        self.reason = self.add_row("R&eason", QLineEdit(case.narrative.adequacy_reason))
        self.reason.setPlaceholderText("Such as too few epithelial cells")
        self.phrase_lost = self.add_wide(label("", "warning"))
        self.disagreement = self.add_wide(label("", "warning"))
        self.seen = self.add_wide(QCheckBox(_SEEN))
        self.reviewed = self.add_wide(QCheckBox("I have &reviewed the outlines in every field"))
        # A trainee's review is not the countersigner's.
        own_review = reviewed or (case.reviewed and proposer in ("", me.login))
        self.reviewed.setChecked(own_review or not case.fields)
        self.form.setRowVisible(self.reviewed, bool(case.fields))
        by = "Proposed b&y" if proposing else "Signed b&y"
        self.signer = self.add_row(by, QLineEdit(me.name, readOnly=bool(me.name)))
        self.signer.setPlaceholderText("Your name, as the report will print it")
        self.no_font = self.add_wide(label("", "warning"))
        prints = f" “Sign and print” goes straight to {printer}."
        self.add_wide(
            label(_TO_PROPOSE if proposing else _TO_SIGN + prints * bool(printer), "muted")
        )
        self.signer.textChanged.connect(self._check_fonts)
        self._check_fonts()
        self.reason.textChanged.connect(lambda: self._show_words(self._chosen()))
        group.buttonToggled.connect(self._compare)
        self._compare()
        self.finish(self.categories[case.category or Category.INSUFFICIENT])

    @property
    def category(self) -> Category | None:
        return _checked(self.categories)

    def fit(self) -> None:
        """The words scroll only if the screen has no room for them all."""
        measured = self.words.document().clone()
        measured.setTextWidth(_WORDS_WIDTH_PX)
        self.words.setFixedHeight(needed := round(measured.size().height()) + 6)
        super().fit()
        screen = self.screen().availableGeometry()
        if (over := self.height() + _FRAME_PX - screen.height()) > 0:
            self.words.setFixedHeight(max(needed - over, _LEAST_WORDS_PX))
            super().fit()

    def _chosen(self) -> Case:
        """The case as it would be signed."""
        if self.category is None:
            return self._case
        case = with_category(self._case, self.category, self._phrases)
        if self.category is not Category.INSUFFICIENT:
            return case
        reason = {"adequacy_reason": self.reason.text().strip()}
        return replace(case, narrative=case.narrative.with_texts(reason))

    def commit(self) -> None:
        case = self._chosen()
        missing = missing_step(
            case,
            self._assessment,
            self._phrases,
            conflicts_seen=self.seen.isChecked(),
            reviewed=self.reviewed.isChecked(),
        )
        if missing or self.category is None:
            ticks = {
                Missing.REASON: self.reason,
                Missing.CONFLICTS_SEEN: self.seen,
                Missing.REVIEW: self.reviewed,
            }
            if missing in ticks:
                ticks[missing].setFocus()
            raise InputError(_MISSING[missing or Missing.CATEGORY])
        if self._proposing:
            self.stored = self._archive.propose(self._case, self.category, case.narrative)
            return
        if not (signer := self.signer.text().strip()):
            self.signer.setFocus()
            raise InputError("Type the signer's name, which this account will keep")
        self.stored = self._archive.sign(
            self._case,
            category=self.category,
            signer=signer,
            model=self._assessment.model,
            narrative=case.narrative,
        )

    def _check_fonts(self) -> None:
        self.no_font.setText(font_warning(self._printed + self.signer.text()))
        self.form.setRowVisible(self.no_font, bool(self.no_font.text()))
        self.fit()

    def _submit_to_print(self) -> None:
        self.submit()
        self.print_wanted = self.result() == self.DialogCode.Accepted

    def _compare(self) -> None:
        case = self._chosen()
        found = conflicts(case, self._assessment, self._phrases)
        lost = _phrase_lost(self._case, case)
        self.phrase_lost.setText(lost)
        self.form.setRowVisible(self.phrase_lost, bool(lost))
        self.form.setRowVisible(self.reason, self.category is Category.INSUFFICIENT)
        self.seen.setChecked(False)
        self.fault.hide()
        self.disagreement.setText("\n".join(found))
        for each in (self.disagreement, self.seen):
            self.form.setRowVisible(each, bool(found))
        self._show_words(case)

    def _show_words(self, case: Case) -> None:
        """All that would be signed, since a phrase or a colleague may have written it."""
        self.words.setHtml(
            "".join(
                f'<p style="margin: 0 0 4px; white-space: pre-wrap"><b>{each.heading}:</b> '
                f"{escape(each.text)}</p>"
                for each in written_sections(case)
            )
        )
        self.fit()


class BlindReadDialog(CaseForm):
    """Asks for the category that a blind read needs, before signing shows the call."""

    writes_on_case = True

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__("Blind read", "&Show the call", archive, case, parent)
        self.categories = {category: QRadioButton(text) for category, text in _CATEGORIES.items()}
        self.add_wide(label("Your category (Yokohama system)", "heading"))
        for choice in self.categories.values():
            self.add_wide(choice)
        use = "It is recorded beside the computer’s call. You can still sign another."
        self.add_wide(label(use, "muted"))
        self.finish(self.categories[Category.INSUFFICIENT])

    @property
    def category(self) -> Category | None:
        return _checked(self.categories)

    def commit(self) -> None:
        if self.category is None:
            raise InputError(_MISSING[Missing.CATEGORY])


class ReasonDialog(CaseForm):
    """Asks why a signed report is to be changed. `effect` says what will follow."""

    writes_on_case = True
    verb: str
    effect: str

    def __init__(self, archive: Archive, case: Case, parent: QWidget | None = None) -> None:
        super().__init__(f"{self.verb} the report", self.verb, archive, case, parent)
        self.add_wide(label(self.effect))
        self.reason = self.add_row("&Reason", QLineEdit())
        self.finish(self.reason)


class AmendDialog(ReasonDialog):
    verb = "Amend"
    effect = (
        "The case is unlocked for editing. The signed report stands until you sign the amended "
        "one, which prints this reason and what has changed. For a later finding that corrects "
        "nothing, add an addendum instead."
    )

    def commit(self) -> None:
        self._archive.amend(self._case.id, self.reason.text())


class VoidDialog(ReasonDialog):
    verb = "Void"
    effect = (
        "The report is withdrawn and will print as void. The case stays in the archive, but can "
        "never be changed or signed again. To correct a report, amend it instead."
    )

    def commit(self) -> None:
        self._archive.void(self._case.id, self.reason.text())


class ReturnDialog(ReasonDialog):
    verb = "Return"
    effect = (
        "The case no longer awaits countersignature, and is assigned to whoever proposed it. The "
        "reason is kept in its history."
    )

    def commit(self) -> None:
        self._archive.return_proposal(self._case.id, self.reason.text())


def _checked(choices: dict[Category, QRadioButton]) -> Category | None:
    return next((each for each, choice in choices.items() if choice.isChecked()), None)


def _phrase_lost(drafted: Case, signed: Case) -> str:
    """Says so if the category has cost the report a phrase."""
    texts = [each.narrative.with_texts({"adequacy_reason": ""}).texts for each in (drafted, signed)]
    lost = texts[0] != texts[1]
    return (
        f"The standard words for {drafted.category} will be taken out. To write others, cancel "
        "and choose the category in the Report tab."
    ) * lost


def _printed_text(archive: Archive, case: Case) -> str:
    """All the text on the report that people typed, but for the signer's name and any reason."""
    letterhead = archive.letterhead()
    parts = [*astuple(case.details), letterhead.laboratory, letterhead.address, letterhead.contact]
    parts += case.narrative.texts.values()
    parts += [each.field.name for each in case.fields] + [case.profile and case.profile.name]
    return "".join(part for part in parts if isinstance(part, str))


def _reason_for_amending(archive: Archive, case: Case) -> str:
    reasons = [event.note for event in archive.history(case.id) if event.action is Action.AMENDING]
    return reasons[-1] if reasons else ""


def _colleagues(archive: Archive, case: Case, proposer: str) -> str:
    """Any proposal, and the second opinions."""
    names = {person.login: person.title for person in archive.people.all()}
    proposals = [each.note for each in archive.history(case.id) if each.action is Action.PROPOSED]
    lines = [f"{names.get(proposer, proposer)} proposes: {proposals[-1]}."] if proposer else []
    lines += [
        f"Second opinion of {each.author or 'an unnamed pathologist'}: {each.category}."
        for each in archive.opinions(case.id)
    ]
    return "\n".join(lines)


def _at_the_hospital(archive: Archive, case: Case) -> list[str]:
    """What the hospital has said or holds, that the case does not show."""
    cautions = [
        f"A message from the hospital about this case was set aside. {each.cause}."
        for each in set_aside.about_case(archive.database, case.id)[-2:]
    ]
    if category := lost_category(archive, case):
        cautions.append(
            f"The hospital has a report on this specimen, with the category {category}, that was "
            "lost here when a backup was restored. This one will go as a correction of it."
        )
    return cautions


def _results(case: Case, assessment: Assessment) -> str:
    unmeasured = "No group of the slide has been accepted." if case.slides else wording.NO_PICTURE
    image = _image_result(case, assessment) if case.fields else unmeasured
    if visual := assessment.visual:
        return f"{image} The visual grades call it {visual.call}: {wording.estimate(visual)}."
    return image


def _image_result(case: Case, assessment: Assessment) -> str:
    diagnosis = assessment.diagnosis
    if diagnosis is None:
        return f"The image analysis gives no probability. {assessment.withheld}"
    nuclei = wording.counted(assessment.nuclei_in_statistics, "nucleus", "nuclei")
    profile = assessment.leading or (case.profile and case.profile.name)
    under = f", under the profile {profile}," if profile and not case.synthetic else ""
    return (
        f"The image analysis of {nuclei}{under} calls it {diagnosis.call}: probability of "
        f"malignancy {wording.estimate(diagnosis)}."
    )


def _cautions(case: Case, assessment: Assessment) -> list[str]:
    cautions = [*assessment.cautions, *filter(None, [assessment.disagreement])]
    bare = sum(not field.nuclei for field in assessment.fields)
    if bare and assessment.diagnosis:
        fields = wording.counted(bare, "field")
        cautions.append(f"The result takes no account of {fields} in which no nucleus counts.")
    if case.synthetic:
        cautions.append(wording.SYNTHETIC)
    return cautions
