"""What the archive keeps about a case's report, apart from the case itself."""

from dataclasses import dataclass

from xcyt.archive.follow_up import FollowUp
from xcyt.archive.signature import Addendum, BlindRead
from xcyt.archive.store import Archive


@dataclass(frozen=True, kw_only=True)
class ReportState:
    """As one person finds it.

    Attributes:
        blind: Whether the call must be hidden from them until they choose a category.
        blind_read: Theirs or, on a report that someone else signed, the signer's.
    """

    blind: bool
    blind_read: BlindRead | None
    addenda: tuple[Addendum, ...]
    follow_up: FollowUp


def report_state(archive: Archive, case_id: str, *, stored: bool, signer: str = "") -> ReportState:
    """The state of a case, which need not be `stored` yet. `signer` is a login."""
    reads = {each.account: each for each in archive.blind_reads(case_id)} if stored else {}
    return ReportState(
        blind=archive.is_blind(case_id),
        blind_read=reads.get(archive.database.account) or reads.get(signer),
        addenda=tuple(archive.addenda(case_id)) if signer else (),
        follow_up=archive.follow_up(case_id) if signer else FollowUp(),
    )
