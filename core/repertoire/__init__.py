"""Which receptor sequences are errors, contaminants or rarities: SCALE, with a rate that holds."""

from screenroom.core.repertoire.api import Screening, screen_repertoire
from screenroom.core.repertoire.models.calibration import ScaleCalibration
from screenroom.core.repertoire.models.graph import FlashBackGraph

__all__ = ["FlashBackGraph", "ScaleCalibration", "Screening", "screen_repertoire"]
