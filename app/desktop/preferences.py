"""The choices that the window remembers for each person, in the archive."""

import platform
from contextlib import suppress

from xcyt.archive.store import Archive
from xcyt.errors import XcytError

THEMES = {"Follow the desktop": None, "Light": False, "Dark": True}
"""Each theme's name, and whether it is dark."""


def remember(archive: Archive, key: str, value: str | None) -> None:
    """A preference is not worth a message if the archive is full, read-only or out of reach."""
    with suppress(XcytError):
        if archive.setting(key) != value:
            archive.set_setting(key, value)


def usual_printer(archive: Archive) -> str:
    """The printer on which this person last printed a report from this computer, if any."""
    return archive.setting(f"printer.{platform.node()}") or ""


def remember_printer(archive: Archive, name: str) -> None:
    remember(archive, f"printer.{platform.node()}", name)


def standing_profile(archive: Archive) -> str:
    """The profile that this person has asked to have applied to new pictures on this computer."""
    return archive.setting(f"profile.{platform.node()}") or ""


def remember_standing_profile(archive: Archive, name: str | None) -> None:
    remember(archive, f"profile.{platform.node()}", name)


def chosen_theme(archive: Archive) -> str:
    name = archive.setting("theme")
    return name if name is not None and name in THEMES else next(iter(THEMES))
