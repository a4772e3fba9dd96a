"""A connection that gives up on a server which has hung with its network still up.

TCP's timeouts do not notice that, and `statement_timeout` is kept by the server itself.
"""

from collections.abc import Generator
from contextlib import suppress
from time import monotonic
from typing import Any

import psycopg

QUIET_SECONDS = 5.0
"""After this long with no answer, the server is asked whether it still takes logins."""
MOST_SECONDS = 600.0
"""One that does may be busy with a restore or an erasure, and is given this long."""

_Steps = Generator[Any, Any, Any]


class WatchedConnection(psycopg.Connection[Any]):
    target: str
    """What it was made with."""

    def wait(self, gen: _Steps, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, steps: _Steps) -> _Steps:
        """The driver's steps, which it resumes ten times a second while the socket is silent."""
        heard = asked = monotonic()
        try:
            awaited = next(steps)
            while True:
                if ready := (yield awaited):
                    heard = asked = monotonic()
                elif monotonic() - asked > QUIET_SECONDS:
                    if monotonic() - heard > MOST_SECONDS or not self._takes_logins():
                        self.pgconn.finish()
                        raise psycopg.OperationalError("it has stopped answering")
                    asked = monotonic()
                awaited = steps.send(ready)
        except StopIteration as finished:
            return finished.value

    def _takes_logins(self) -> bool:
        with suppress(psycopg.OperationalError):  # A refusal is an answer too.
            try:
                psycopg.connect(self.target).close()
            except psycopg.errors.ConnectionTimeout:
                return False
        return True
