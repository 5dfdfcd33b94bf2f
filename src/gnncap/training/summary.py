"""A run's result in a few lines, for a person."""

from collections.abc import Iterator

from gnncap._support.words import counted
from gnncap.traffic.account import LEAK, NOT_CHECKED
from gnncap.traffic.schedule import FLOAT_BITS
from gnncap.training.limits import ROUNDING
from gnncap.training.record import POPULATION, Result

SCORED = {
    "sum": "of graphs get the right class",
    "node": "of nodes name the right class",
    "majority": "of graphs get the right class from most of their nodes",
    "consensus": "of graphs get the right class from all their nodes",
}
ENDINGS = {
    "completed": "trained on {seen:,} graphs in {seconds:.1f} s",
    "stopped_early": "reached {goal} after {seen:,} graphs, in {seconds:.1f} s",
    "diverged": "diverged after {seen:,} graphs; try a lower learning rate",
    "evaluated": "evaluated as it was given",
}


def summary(run: Result) -> str:
    goal = "100% validation accuracy" if run.validation_accuracy == 1 else "its ceiling"
    ending = ENDINGS[run.status].format(goal=goal, seen=run.graphs_seen, seconds=run.train_seconds)
    sizes = [f"depth {run.depth}", f"width {run.width}", run.variant]
    sizes.append(f"{run.parameters:,} parameters" if run.parameters else "")
    heading = f"{run.model} on {run.task} ({', '.join(filter(None, sizes))}): {ending}."
    body = [*(lines if run.payload is None else relay_lines)(run), *probe_lines(run)]
    return "\n".join([heading, *(f"{name:<16}{text}" for name, text in body)])


def relay_lines(run: Result) -> Iterator[tuple[str, str]]:
    if run.certified_bits is not None:
        estimate = f"the plain estimate is {run.estimated_bits:.2f}"
        reached = (
            f"{run.certified_bits:.2f} of {counted(run.payload or 0, 'bit')} reach the receivers"
        )
        yield "Certified", f"{reached} (with 97.5% confidence; {estimate})"
        yield "Test accuracy", f"{run.test_accuracy:.1%} of the bits are right ({tested(run)})"
    symbols = run.unrolled_capacity or 0
    if run.bits_per_symbol < FLOAT_BITS and run.cut_bits is not None:
        yield "Ceiling", f"{counted(run.cut_bits, 'bit')}: no more can arrive with these symbols"
    elif run.capacity_kind == "nominal":
        yield (
            "Capacity",
            f"{counted(symbols, unit(run))} over time (nominal: it follows from the sizes)",
        )
    elif not symbols:
        yield "Capacity", f"no message reaches a receiver in {counted(run.depth, 'layer')}"
    else:
        each = f", so each carries {(run.certified_bits or 0) / symbols:.2f} bits"
        yield "Capacity", f"at most {counted(symbols, 'float')} can arrive{each}"
    if run.routes:
        yield "Routes", run.routes


def lines(run: Result) -> Iterator[tuple[str, str]]:
    if run.test_accuracy is not None:
        yield "Test accuracy", f"{run.test_accuracy:.1%} {SCORED[run.readout]} ({tested(run)})"
        if run.constant_guess is not None:
            yield (
                "Constant guess",
                f"{run.constant_guess:.1%}, by always naming the commonest class",
            )
        if run.floor is not None:
            yield (
                "Floor",
                f"{run.floor:.1%} needs no communication, if each node knows its own half",
            )
        yield "Ceiling", ceiling(run)
    yield "Capacity", capacity(run)
    if run.certified_bits is not None:
        yield "Certified", f"this accuracy proves that {run.certified_bits:.2f} bits reached a half"


def probe_lines(run: Result) -> Iterator[tuple[str, str]]:
    if run.leak_probe == NOT_CHECKED:
        yield "Leak probe", ": ".join(filter(None, [NOT_CHECKED, run.unchecked_reason]))
    elif run.leak_probe == LEAK:
        source = run.leak_source or "the model"
        if run.capacity_kind == "declared" and source == "the model":  # in formats 1 and 2
            yield "Leak probe", f"{NOT_CHECKED}: it saw the model's global state, or else a leak"
        else:
            yield "Leak found", f"information crosses through {source}, beyond that capacity"


def tested(run: Result) -> str:
    whole = run.tested_on == POPULATION
    graphs = "every pair of halves" if whole else f"a sample of {run.test_graphs:,}"
    interval = f"; 95% interval {run.test_low:.1%} to {run.test_high:.1%}"
    return graphs if run.test_low == run.test_high else graphs + interval


def unit(run: Result) -> str:
    bits = run.bits_per_symbol
    return {1: "bit", FLOAT_BITS: "float"}.get(bits, f"{bits}-bit symbol")


def capacity(run: Result) -> str:
    symbols = counted(run.capacity, unit(run))
    if run.capacity_kind == "nominal":
        return f"{symbols} (nominal: it follows from the sizes, and is not known to be a limit)"
    if run.bits_per_symbol < FLOAT_BITS and run.cut_bits is not None:
        return f"each half can hear at most {counted(run.cut_bits, 'bit')} of the other"
    kind = "" if run.capacity_kind == "derived" else f" ({run.capacity_kind})"
    if not run.capacity:
        return f"no message from one half reaches the other in {counted(run.depth, 'layer')}{kind}"
    return f"at most {symbols} can cross between the halves{kind}"


def ceiling(run: Result) -> str:
    if run.ceiling is None or run.test_accuracy is None:
        if run.readout == "sum":
            return (
                "none applies, since a sum readout sees both halves whatever crosses between them"
            )
        return "none applies, since what crosses between the halves is not known to be limited"
    by_bits = run.ceiling == getattr(run, f"{run.readout}_ceiling", None)
    limit = "with this capacity" if by_bits else "of this depth without node ids"
    if by_bits and run.ceiling < (run.capacity_ceiling or 0) - ROUNDING:
        limit = "with this capacity and timing"
    if run.ceiling == 1:
        return f"100%: theory does not limit a network {limit}"
    proven, whole = (
        f"{run.ceiling:.1%}: no network {limit} can do better",
        run.tested_on == POPULATION,
    )
    if run.test_accuracy <= run.ceiling:
        who = "this one" if whole else "on a sample this one"
        return f"{proven}, and {who} has {run.test_accuracy / run.ceiling:.0%} of it"
    if whole:
        return f"{proven} in exact arithmetic; rounding tells some graphs apart here"
    return f"{proven} over all graphs; the accuracy above is a sample's, and may pass it by chance"
