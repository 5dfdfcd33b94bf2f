"""How each kind of task scores a trained network, and which ceilings it must stay under."""

from dataclasses import replace
from typing import Any, Protocol

from gnncap.models.readouts import RECEIVERS
from gnncap.spec import RunSpec
from gnncap.tasks.dataset import Dataset
from gnncap.theory.certificate import accuracy_ceiling, certify
from gnncap.traffic.account import Traffic
from gnncap.training import evaluation, limits
from gnncap.training.engines.interface import Engine
from gnncap.training.record import SAMPLE, Record


class Judge(Protocol):
    def __init__(self, spec: RunSpec, data: Dataset) -> None: ...

    def nominal(self) -> Traffic:
        """From the settings alone."""

    def scores(self, engine: Engine) -> dict[str, Any]:
        """The run's columns."""

    def with_ceilings(self, run: Record) -> Record: ...

    def excess(self, run: Record) -> str | None:
        """How it passes a ceiling, if it does."""


class GluedJudge:
    def __init__(self, spec: RunSpec, data: Dataset) -> None:
        self.spec, self.data = spec, data

    def nominal(self) -> Traffic:
        return Traffic.nominal(self.spec)

    def scores(self, engine: Engine) -> dict[str, Any]:
        return evaluation.evaluate(engine, self.spec, self.data)

    def with_ceilings(self, run: Record) -> Record:
        return limits.with_ceilings(run)

    def excess(self, run: Record) -> str | None:
        return limits.excess(run, evaluation.exam_for(self.spec.model, self.data).size)


class RelayJudge:
    def __init__(self, spec: RunSpec, data: Dataset) -> None:
        self.spec, self.data = spec, data

    def nominal(self) -> Traffic:
        from gnncap.probes.routes import relay_traffic  # imports torch

        model, parties = self.spec.model, self.data.universe.parties()
        return relay_traffic(parties, model.architecture(), "nominal", model.symbol_bits)

    def scores(self, engine: Engine) -> dict[str, Any]:
        splits = self.data.validation, self.data.test
        validation, test = ((engine.predict(it), it.labels) for it in splits)
        tested, count = RECEIVERS.accuracy(*test), len(self.data.test)
        # A payload's share of right bits varies no more than a coin does.
        low, high = evaluation.wilson_interval(tested, count)
        return certify(validation, test)._asdict() | {
            "validation_accuracy": RECEIVERS.accuracy(*validation),
            "test_accuracy": tested,
            "test_low": low,
            "test_high": high,
            "test_graphs": count,
            "tested_on": SAMPLE,
            "constant_guess": 0.5,
            "floor": 0.5,
        }

    def with_ceilings(self, run: Record) -> Record:
        payload, bits = self.spec.task.payload, run.cut_bits
        ceiling = None if bits is None else accuracy_ceiling(bits, payload)
        return replace(run, payload=payload, ceiling=ceiling)

    def excess(self, run: Record) -> str | None:
        if run.cut_bits is None or (run.certified_bits or 0) <= run.cut_bits:
            return None
        return f"{run.certified_bits:.2f} bits on {run.task} exceed the proven {run.cut_bits}"


JUDGES: dict[str, type[Judge]] = {"glued": GluedJudge, "relay": RelayJudge}
