"""The exception for errors that are reported to the user."""


class HumanGLError(Exception):
    """A problem that the user can fix. The message is shown to the user unchanged."""
