"""The settings of training."""

from dataclasses import dataclass
from typing import Literal

from gnncap._support.settings import setting


@dataclass(frozen=True)
class TrainingSpec:
    """How to train. What is left out comes from the recipe in docs/method.md."""

    steps: int | None = setting(None, "Optimiser steps.", ge=1, le=10**8)
    batch_size: int | None = setting(None, "Graphs in one step.", ge=1, le=65_536)
    learning_rate: float | None = setting(None, "The peak rate.", gt=0)
    weight_decay: float = setting(
        0.0, "Each step shrinks all weights by this times the rate, as AdamW does.", ge=0
    )
    full_softmax: bool = setting(False, "Score every class in every step, on large tasks too.")
    early_stop: bool = setting(
        True, "Stop at 100% validation accuracy, or once a built-in model attains its ceiling."
    )
    engine: Literal["native", "torch"] | None = setting(
        None, "By default native where it can run, else torch."
    )
    device: Literal["cpu", "cuda", "auto"] = setting(
        "cpu",
        "Where to train. auto takes a GPU if there is one, unless the native engine is faster.",
    )
