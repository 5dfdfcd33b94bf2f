"""The built-in models, as values."""

from dataclasses import dataclass, replace

from gnncap._support.errors import require
from gnncap.spec import ModelSpec

NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Preset:
    """How a model's layers are built and trained. The defaults are what users' models get."""

    slope: float = 0.0  # of the ReLU below zero
    residual: bool = False  # from the second layer on
    aimed_start: bool = False  # whether `initial` sets the first weights, and not torch
    learning_rate: float = 0.01
    sampled_softmax: bool = False  # on large tasks
    frozen_share: float = 0.4  # the last steps, in which batch norm keeps its statistics
    eased_symbols: bool = False  # whether symbols start soft, and may have penalties


GIN = Preset(slope=0.1, residual=True, aimed_start=True, learning_rate=0.02, sampled_softmax=True)
TEXTBOOK, USERS = Preset(learning_rate=0.001, frozen_share=0), Preset()
PRESETS = {"gin": GIN, "textbook": TEXTBOOK}
UNDER_BITS = {
    GIN: replace(GIN, learning_rate=0.01, frozen_share=0.2),
    USERS: replace(USERS, learning_rate=0.003, frozen_share=0.2),
    TEXTBOOK: replace(TEXTBOOK, learning_rate=0.003),
}
WITH_SYMBOLS = {GIN: Preset(frozen_share=0, eased_symbols=True), TEXTBOOK: Preset(frozen_share=0)}


def preset_of(model: ModelSpec) -> Preset:
    require(
        model.name in PRESETS or not model.built_in,
        f"model must be {', '.join(PRESETS)} or module:factory, got {model.name!r}",
    )
    if model.head == "bits" and not model.built_in:  # there frozen statistics lose some bits
        return replace(USERS, frozen_share=0)
    preset = PRESETS.get(model.name, USERS)
    if model.symbol_bits:
        return WITH_SYMBOLS[preset]
    return UNDER_BITS[preset] if model.under_bits else preset
