"""One round of the exchange: take the orders that have come, and send the results that wait."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from xcyt.archive.errors import ConnectionLostError
from xcyt.archive.exchange import outbox, set_aside
from xcyt.archive.exchange.folders import Folders, load_folders
from xcyt.archive.exchange.intake import Taken
from xcyt.archive.exchange.outbox import Result
from xcyt.archive.exchange.set_aside import SetAside
from xcyt.archive.store import Archive
from xcyt.errors import XcytError, one_line
from xcyt.progress import Progress
from xcyt.workflows.exchange.delivery import Delivered, deliver, waiting
from xcyt.workflows.exchange.inbox import Inbox, Received
from xcyt.workflows.exchange.result_message import DrawPdf

ROUND_SECONDS = 2.0
RETRY_SECONDS = 30
LATE_SECONDS = 300
"""A result that has waited so long is not just on its way through another workstation."""


@dataclass(frozen=True, kw_only=True)
class Round:
    """What was done, and all that now needs a person, wherever in the laboratory it arose.

    Attributes:
        sending: Whether signing queues a result.
        held: The results that are failing or late, each with the cause.
        faults: What is wrong with this computer's folders, or with files in them.
    """

    folders: Folders
    sending: bool
    taken: list[Taken]
    sent: list[Result]
    waiting: int
    held: dict[Result, str]
    set_aside: list[SetAside]
    faults: list[str]

    @property
    def problems(self) -> int:
        return len(self.held) + len(self.set_aside) + len(self.faults)


class Watch:
    """Call `round` from one thread at a time. It remembers which files are still growing."""

    def __init__(self, archive: Archive, draw_pdf: DrawPdf) -> None:
        self._archive, self._draw_pdf = archive, draw_pdf
        self.inbox: Inbox | None = None
        self._failed: tuple[object, float, Delivered] = (None, 0, Delivered())

    def round(self, progress: Progress | None = None) -> Round:
        """A fault of one folder stops nothing in the other.

        Raises:
            ConnectionLostError: The archive's server does not answer.
        """
        archive, faults = self._archive, list[str]()
        folders, received, delivered = Folders(), Received(), Delivered()
        with _noting(faults):
            folders = load_folders(archive.home, archive.database)
        if folders.results and not archive.database.read_only:
            with _noting(faults):
                delivered = self._deliver(folders, progress)
        if folders.orders and not archive.database.read_only:
            if self.inbox is None or self.inbox.folder != folders.orders:
                self.inbox = Inbox(folders.orders)
            with _noting(faults):
                received = self.inbox.collect(archive, progress)
        with archive.database.reading() as db:
            sending, queue = outbox.is_sending(db), outbox.waiting(db)
        if folders.results and not sending:
            faults.append("This computer has a results folder, but sending is switched off")
        late = "No computer with the results folder has sent it"
        now = datetime.now().astimezone()
        held = {each: late for each in queue if (now - each.time).total_seconds() > LATE_SECONDS}
        return Round(
            folders=folders,
            sending=sending,
            taken=received.taken,
            sent=delivered.sent,
            waiting=len(queue),
            held=delivered.held if folders.results else held,
            set_aside=set_aside.listed(archive.database),
            faults=faults + received.left,
        )

    def _deliver(self, folders: Folders, progress: Progress | None) -> Delivered:
        """Each attempt draws a PDF, so one that failed is not repeated at every round."""
        queue, when, delivered = self._failed
        if queue == (folders, waiting(self._archive)) and time.monotonic() - when < RETRY_SECONDS:
            return Delivered(held=delivered.held)
        delivered = deliver(self._archive, self._draw_pdf, progress)
        queue = (folders, waiting(self._archive)) if delivered.held else None
        self._failed = queue, time.monotonic(), delivered
        return delivered


@contextmanager
def _noting(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except ConnectionLostError:
        raise
    except (XcytError, OSError) as error:
        faults.append(one_line(error))
