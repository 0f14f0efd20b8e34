"""The one error that users see."""


class InputError(ValueError):
    """A file, column or setting cannot be used. The message is one line that names it and the cause."""
