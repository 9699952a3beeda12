"""Errors that a person can act on. Commands print them as they are, with no traceback."""


class BadInput(Exception):
    """A mistake in a file or an argument. The message names the place and the fix. Exit status 2."""


class Refused(Exception):
    """A sound request that cannot be carried out now. Exit status 1."""
