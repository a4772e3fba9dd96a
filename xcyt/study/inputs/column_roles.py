"""What each column of a study's table is for."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Columns:
    """Names of columns. None of those with a role is a feature.

    Attributes:
        positive: The values of `label` that are the positive class, where that is not plain.
        patient: By default, a column that is called so.
        group: Anything else whose rows must stay in one fold, such as a site.
        image: Together they tell a patient's images apart; likewise `lesion` and `examination`.
        ignored: Marks candidates that count neither as found nor as false.
        features: The only features, as names or patterns such as `worst_*`.
        exclude: Names or patterns that are not to be features.
    """

    label: str | None = None
    positive: Sequence[str] = ()
    patient: str | None = None
    group: str | None = None
    examination: Sequence[str] = ()
    image: Sequence[str] = ()
    lesion: Sequence[str] = ()
    date: str | None = None
    score: str | None = None
    ignored: str | None = None
    features: Sequence[str] = ()
    exclude: Sequence[str] = ()

    @property
    def with_roles(self) -> list[str]:
        """All but the score, which `views` keeps as a feature."""
        single = (self.label, self.patient, self.group, self.date, self.ignored)
        return [*filter(None, single), *self.examination, *self.image, *self.lesion]
