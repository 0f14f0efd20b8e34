"""The Repertoire page's settings."""

from dataclasses import dataclass

from screenroom.core.engine.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class Model(Settings):
    model: str = setting(
        "smoothed",
        "Model",
        "The published model cannot grade a sequence that takes any step it has not seen.",
        choices={"smoothed": "Smoothed", "published": "Published (LZGraphs)"},
    )
    smoothing: float | None = setting(
        None,
        "Smoothing",
        "Higher values forgive more of what the reference happens to lack; blank suits its size.",
        low=0,
        high=100,
        step=0.1,
    )
    seed: int = setting(
        0, "Seed", "For simulated calibrations: those of the published model and of tiny references.", low=0
    )


@dataclass(frozen=True, kw_only=True)
class Threshold(Settings):
    fpr: float = setting(
        0.02, "False-positive rate", "The share of clean sequences flagged.", low=1e-7, high=0.5
    )
    fdr: float | None = setting(
        None,
        "False-discovery rate",
        "Or set the share of flags that may be false.",
        low=0,
        high=1,
    )
    score: float | None = setting(None, "SCALE score", "Or flag above this score; 0 is typical.")

    @property
    def chosen(self) -> tuple[str, float]:
        if self.score is not None:
            return "score", self.score
        return ("fpr", self.fpr) if self.fdr is None else ("fdr", self.fdr)


@dataclass(frozen=True, kw_only=True)
class View(Settings):
    sample: str = setting("", "Sample", "Show one sample. The threshold stays the same for all.")


@dataclass(frozen=True, kw_only=True)
class Histogram(Settings):
    log_scale: bool = setting(True, "Log scale", "Makes the few high scores visible.")


@dataclass(frozen=True, kw_only=True)
class Focus(Settings):
    sequence: str = setting("", "Sequence", "The sequence to explain.")


@dataclass(frozen=True, kw_only=True)
class Pasted(Settings):
    pasted: str = setting("", "Paste sequences", "One a line, or FASTA, to score against this reference.")
