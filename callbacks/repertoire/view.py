"""What the Repertoire page is looking at. None of it changes a result."""

from dataclasses import dataclass

from screenroom.core.engine.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class Histogram(Settings):
    log_scale: bool = setting(True, "Log scale", "Makes the few high scores visible.")


@dataclass(frozen=True, kw_only=True)
class Focus(Settings):
    sequence: str = setting("", "Sequence", "The sequence to explain.")


@dataclass(frozen=True, kw_only=True)
class CloneFocus(Settings):
    clone: str = setting("", "Clone", "The clone to show among its errors.")


@dataclass(frozen=True, kw_only=True)
class PairFocus(Settings):
    pair: str = setting("", "Pair of samples", "The two samples whose counts are plotted.")


@dataclass(frozen=True, kw_only=True)
class PastedFocus(Settings):
    pasted_sequence: str = setting("", "Pasted sequence", "The one to explain.")
