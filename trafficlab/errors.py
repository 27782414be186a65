"""Errors whose message is written for the user, and is shown without a traceback."""


class TrafficlabError(Exception):
    """A failure that the message alone explains."""


class InputError(TrafficlabError):
    """A setting or a file that cannot be used."""


class FatalError(TrafficlabError):
    """A failure that every other run would meet too, such as a wrong key. It stops the sweep."""
