"""Errors that a person can act on. Commands print them as they are, with no traceback."""


class BadInput(Exception):
    """A mistake in a file or an argument. The message names the place and the fix. Exit status 2."""


class Refused(Exception):
    """A sound request that cannot be carried out now. Exit status 1."""


class Pending(Refused):
    """A command stands, or may stand, but is not known to be in effect."""


class Failed(Refused):
    """An operation met an error that nobody foresaw. It cost that operation only."""


class TooNew(ValueError):
    """Data that a later release wrote. Unlike any other ValueError in decoding, it does not mean corruption."""


class NeedsLevel(Exception):
    """A change that the fabric's feature level cannot hold."""

    def __init__(self, level: int) -> None:
        self.level = level
