"""Refusals whose message is written for the user. Any other exception is a bug."""


class WorkbenchError(Exception):
    """Pages and the command line show the message as plain text, with no traceback."""


class InputError(WorkbenchError):
    """A file, setting or argument cannot be used; the message names the cause and the fix."""
