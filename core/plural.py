"""A number with its noun."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 note" or "2,400 notes". Give `plural` where adding an s would be wrong."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
