"""The failures that are a user's to fix, as opposed to bugs."""


class SonglabError(ValueError):
    """Bad input. The message names the cause, and is shown without a traceback."""
