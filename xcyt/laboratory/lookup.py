"""Finds a profile or the adopted model, without making an archive where there is none."""

from collections.abc import Iterable

from xcyt.archive.store import Archive, archive_exists
from xcyt.errors import InputError
from xcyt.models.model import Model, shipped_model
from xcyt.models.profile import SYNTHETIC, WISCONSIN, Profile

BUILT_IN = (WISCONSIN, SYNTHETIC)


def find_profile(name: str | None) -> Profile | None:
    """A built-in profile, or the latest version of one of the laboratory's; None for no name."""
    if name is None:
        return None
    return profile_named(name, BUILT_IN) or require_profile(name, stored_profiles())


def profile_named(name: str, profiles: Iterable[Profile]) -> Profile | None:
    """Letter case and spacing do not tell profiles apart."""
    wanted = name.casefold().split()
    return next((each for each in profiles if each.name.casefold().split() == wanted), None)


def require_profile(name: str, stored: list[Profile]) -> Profile:
    """One of the laboratory's own, or an error that lists them."""
    if profile := profile_named(name, stored):
        return profile
    if profile_named(name, BUILT_IN):
        raise InputError(f"the profile {name} is built in, and cannot be changed")
    known = ", ".join(each.name for each in (WISCONSIN, *stored))
    raise InputError(f'there is no profile "{name}"; there are: {known}')


def stored_profiles() -> list[Profile]:
    if not archive_exists():
        return []
    with Archive() as archive:
        return archive.profiles.all()


def current_model() -> Model:
    """The laboratory's own model if it has adopted one, and otherwise the shipped one."""
    if not archive_exists():
        return shipped_model()
    with Archive() as archive:
        return archive.models.current()
