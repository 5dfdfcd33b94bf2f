"""The frozen settings of one run, each declared once."""

from gnncap.spec.model import CODE_NAME, MAX_WIDTH, ModelSpec
from gnncap.spec.run import KEYWORDS, SECTIONS, RunSpec, settings_key
from gnncap.spec.training import TrainingSpec

__all__ = [
    "CODE_NAME",
    "KEYWORDS",
    "MAX_WIDTH",
    "SECTIONS",
    "ModelSpec",
    "RunSpec",
    "TrainingSpec",
    "settings_key",
]
