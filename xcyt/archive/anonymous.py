"""What may leave the laboratory with a case."""

from dataclasses import replace

from xcyt.case import Case, Details, OutlinedField
from xcyt.models.profile import Profile, Reference, fingerprint, own_scale

SIDES = ("Left", "Right")
STAINS = ("Papanicolaou", "May-Grünwald-Giemsa", "Diff-Quik", "H&E")
FIXATIONS = ("Alcohol-fixed", "Air-dried", "Liquid-based")


def anonymous(case: Case) -> Case:
    """The case with no date and no text that a person typed or a file was named by."""
    details = case.details
    kept = Details(
        side=details.side if details.side in SIDES else "",
        stain=details.stain if details.stain in STAINS else "",
        fixation=details.fixation if details.fixation in FIXATIONS else "",
    )
    fields = tuple(_nameless(outlined, n) for n, outlined in enumerate(case.fields, start=1))
    return replace(case, details=kept, fields=fields)


def profile_for(case: Case, *, known_as: str) -> Profile | None:
    """The case's profile, with no key to any other patient's case or picture.

    A reference that is this very case must stay recognisable, to be left out of its own link.
    """
    if case.profile is None:
        return None
    own = {fingerprint(outlined.field) for outlined in case.fields}

    def unlinked(references: tuple[Reference, ...]) -> tuple[Reference, ...]:
        return tuple(
            replace(
                each,
                case_id=known_as if each.case_id == case.id else f"elsewhere {number}",
                fingerprints=tuple(key for key in each.fingerprints if key in own),
            )
            for number, each in enumerate(references, start=1)
        )

    profile = case.profile
    return replace(
        profile, references=unlinked(profile.references), cancers=unlinked(profile.cancers)
    )


def _nameless(outlined: OutlinedField, number: int) -> OutlinedField:
    field = outlined.field
    # A scale's source can quote a file; one that the profile lent must still be known as such.
    source = "the sender's file" if own_scale(field)[0] else field.scale_source
    field = replace(field, name=f"Field {number}", scale_source=source, region=None)
    return replace(outlined, field=field)
