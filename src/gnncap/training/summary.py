"""A run's result in a few lines, for a person."""

from collections.abc import Iterator

from gnncap._support.words import counted
from gnncap.training.record import Result

SCORED = {
    "sum": "of graphs get the right class",
    "node": "of nodes name the right class",
    "majority": "of graphs get the right class from most of their nodes",
    "consensus": "of graphs get the right class from all their nodes",
}
ENDINGS = {
    "completed": "trained on {seen:,} graphs in {seconds:.1f} s",
    "stopped_early": "reached 100% validation accuracy after {seen:,} graphs, in {seconds:.1f} s",
    "diverged": "diverged after {seen:,} graphs; try a lower learning rate",
    "evaluated": "evaluated as it was given",
}


def summary(run: Result) -> str:
    ending = ENDINGS[run.status].format(seen=run.graphs_seen, seconds=run.train_seconds)
    sizes = [f"depth {run.depth}", f"width {run.width}", run.variant]
    sizes.append(f"{run.parameters:,} parameters" if run.parameters else "")
    heading = f"{run.model} on {run.task} ({', '.join(filter(None, sizes))}): {ending}."
    return "\n".join([heading, *(f"{name:<16}{text}" for name, text in lines(run))])


def lines(run: Result) -> Iterator[tuple[str, str]]:
    if run.test_accuracy is not None:
        interval = f"95% interval {run.test_low:.1%} to {run.test_high:.1%}"
        yield "Test accuracy", f"{run.test_accuracy:.1%} {SCORED[run.readout]} ({interval})"
        if run.constant_guess is not None:
            yield (
                "Constant guess",
                f"{run.constant_guess:.1%}, by always naming the commonest class",
            )
        yield "Ceiling", ceiling(run)
    if run.bits_per_symbol == 1 and run.cut_bits is not None:
        yield "Capacity", f"each half can hear {counted(run.cut_bits, 'bit')} of the other"
    else:
        unit = "bit" if run.bits_per_symbol == 1 else "float"
        kind = "" if run.capacity_kind == "derived" else f" ({run.capacity_kind})"
        yield "Capacity", f"{counted(run.capacity, unit)} can cross between the halves{kind}"
    if run.certified_bits is not None:
        yield "Certified", f"this accuracy proves that {run.certified_bits:.2f} bits reached a half"
    if run.leak_source:
        yield "Leak found", f"information crosses through {run.leak_source}, beyond that capacity"


def ceiling(run: Result) -> str:
    if run.ceiling is None or run.test_accuracy is None:
        if run.readout == "sum":
            return (
                "none applies, since a sum readout sees both halves whatever crosses between them"
            )
        return "none applies, since what crosses between the halves is not known to be limited"
    by_bits = run.ceiling == getattr(run, f"{run.readout}_ceiling", None)
    limit = "with this capacity" if by_bits else "of this depth without node ids"
    if run.ceiling == 1:
        return f"100%: theory does not limit a network {limit}"
    reached = run.test_accuracy / run.ceiling
    return (
        f"{run.ceiling:.1%}: no network {limit} can do better, and this one has {reached:.0%} of it"
    )
