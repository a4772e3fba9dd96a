"""The errors that a person is shown."""


class XcytError(Exception):
    """A fault that the user can act on. Its message is one line that names the cause."""


class InputError(XcytError, ValueError):
    """A file or a typed value cannot be used."""


class PassedOverWarning(UserWarning):
    """Part of what was given to a Python function was not used. The message names it."""


def one_line(error: XcytError | OSError) -> str:
    """What to tell a person: the file, if there is one, and the cause."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).splitlines())
