"""How each kind of task scores a trained network, and which ceilings it must stay under."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Protocol

from gnncap.models.readouts import RECEIVERS
from gnncap.spec import RunSpec
from gnncap.tasks.dataset import Dataset
from gnncap.theory.certificate import accuracy_ceiling, certify
from gnncap.theory.timing import Ceilings
from gnncap.traffic.account import Traffic
from gnncap.traffic.schedule import timeline
from gnncap.training import evaluation, limits
from gnncap.training.engines.interface import Engine
from gnncap.training.record import SAMPLE, Record

# To see whether a run is at its ceiling. With more halves, a grid costs more than stopping saves.
VALIDATION_GRAPHS, MOST_VALIDATED, VALIDATION_STREAM = 1_000, 50, 1


class Judge(Protocol):
    def __init__(self, spec: RunSpec, data: Dataset) -> None: ...

    def nominal(self) -> Traffic:
        """From the settings alone."""

    def scores(self, engine: Engine) -> dict[str, Any]:
        """The run's columns."""

    def is_at_ceiling(self, engine: Engine) -> bool:
        """Whether it attains a proven ceiling below 100%, on validation graphs."""

    def ceilings(self, engine: Engine) -> Callable[[Record], Record]:
        """What adds them to a record, by the traffic that this states."""

    def excess(self, run: Record) -> str | None:
        """How it passes a ceiling, if it does."""


class GluedJudge:
    def __init__(self, spec: RunSpec, data: Dataset) -> None:
        self.spec, self.data = spec, data

    def nominal(self) -> Traffic:
        return Traffic.nominal(self.spec)

    def scores(self, engine: Engine) -> dict[str, Any]:
        return evaluation.evaluate(engine, self.spec, self.data, self.exam)

    @cached_property
    def exam(self) -> evaluation.Exam:
        return evaluation.exam_for(self.spec, self.data)

    @cached_property
    def in_time(self) -> Ceilings | None:
        model, universe = self.spec.model, self.data.universe
        timed = None if model.readout == "sum" else timeline(model, universe)
        return timed.ceilings(universe.law, universe.merging) if timed else None

    def is_at_ceiling(self, engine: Engine) -> bool:
        model = self.spec.model
        if model.user_code or len(self.data.universe.halves) > MOST_VALIDATED or not self.in_time:
            return False
        if (limit := getattr(self.in_time, model.readout)) == 1:
            return False
        grids = evaluation.complete_grids(model, self.data, VALIDATION_GRAPHS, VALIDATION_STREAM)
        reached = grids.accuracy(model.readout, engine.predict(grids.samples))
        return reached >= limit - limits.ROUNDING

    def ceilings(self, engine: Engine) -> Callable[[Record], Record]:
        model, found = self.spec.model, self.in_time
        transformed = model.built_in and model.transform and model.readout != "sum"
        if transformed and self.exam.complete and (sights := engine.sights(self.exam.samples)):
            measured = limits.on_grids(*sights, self.data.universe)
            found = measured.capped(found or measured)
        return partial(limits.with_ceilings, in_time=found)

    def excess(self, run: Record) -> str | None:
        return limits.excess(run, self.exam.size)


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

    def is_at_ceiling(self, engine: Engine) -> bool:
        return False  # a sample of payloads never shows that

    def ceilings(self, engine: Engine) -> Callable[[Record], Record]:
        return self.with_ceiling

    def with_ceiling(self, run: Record) -> Record:
        payload, bits = self.spec.task.payload, run.cut_bits
        ceiling = None if bits is None else accuracy_ceiling(bits, payload)
        return replace(run, payload=payload, ceiling=ceiling)

    def excess(self, run: Record) -> str | None:
        if run.cut_bits is None or (run.certified_bits or 0) <= run.cut_bits:
            return None
        return f"{run.certified_bits:.2f} bits on {run.task} exceed the proven {run.cut_bits}"


JUDGES: dict[str, type[Judge]] = {"glued": GluedJudge, "relay": RelayJudge}
