"""The errors that a person is shown."""


class XcytError(Exception):
    """A fault that the user can act on. Its message is one line that names the cause."""


class InputError(XcytError, ValueError):
    """A file or a typed value cannot be used."""
