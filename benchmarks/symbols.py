"""How near `symbol_bits` comes to its proven ceilings: python benchmarks/symbols.py

Every run has the default recipe, which was chosen on validation data with seeds from 100 up. It
takes about 7 minutes on one core. Exits with status 1 if a target is missed.
"""

import sys
from statistics import median

import torch
from tabulate import tabulate

import gnncap

SEEDS = (0, 1, 2)
LEAST_AT_2, MEDIAN_AT_3 = 0.95, 0.8  # shares of the ceiling, over the runs of the schedules
USUAL = {"symbol_bits": 1, "width": 32}
# The distance, the message size and the depth.
SCHEDULES = [(2, 4, 2), (3, 4, 3), (3, 8, 3), (3, 2, 4), (3, 4, 4), (3, 1, 6)]
FURTHER = [  # with the first seed only
    ((5, 4, 5), {}),
    ((3, 2, 3), {"symbol_bits": 2}),
    ((3, 4, 4), {"model": "textbook"}),
    ((2, 4, 2), {"width": 4, "payload": 32}),
    ((2, 16, 2), {"width": 16, "payload": 32}),
    ((3, 4, 3), {"width": 4, "payload": 32}),
    ((3, 16, 3), {"width": 16, "payload": 32}),
]
ON_GRAPH10 = [(1, 4), (1, 8), (4, 6), (32, 6)]  # the message size and the depth


def relayed(schedule: tuple[int, int, int], settings: dict, seeds: tuple[int, ...]) -> list[float]:
    """Prints a row, and returns each run's share of the ceiling."""
    distance, size, depth = schedule
    given = USUAL | {"payload": 16, "message_size": size, "depth": depth} | settings
    runs = [gnncap.train(f"relay{distance}", seed=seed, **given) for seed in seeds]
    shares = [run.certified_bits / run.cut_bits for run in runs]
    changed = " ".join(f"{key}={value}" for key, value in settings.items())
    bits = ", ".join(f"{run.certified_bits:.2f}" for run in runs)
    row = (runs[0].task, size, depth, changed, runs[0].cut_bits, bits, f"{median(shares):.0%}")
    print(f"| {' | '.join(map(str, row))} |", flush=True)
    return shares


def classified(size: int, depth: int) -> tuple:
    run = gnncap.train("graph10", readout="node", message_size=size, depth=depth, **USUAL)
    shares = (f"{it:.1%}" for it in (run.floor, run.ceiling, run.test_accuracy))
    return size, depth, run.cut_bits, *shares, f"{run.certified_bits:.2f}"


def main() -> None:
    torch.set_num_threads(1)
    print("| Task | m | Depth | Also | Ceiling | Certified bits | Median share |")
    print(7 * "|---" + "|")
    shares: dict[int, list[float]] = {2: [], 3: []}
    for schedule in SCHEDULES:
        shares[schedule[0]] += relayed(schedule, {}, SEEDS)
    for schedule, settings in FURTHER:
        relayed(schedule, settings, SEEDS[:1])
    header = ["m", "Depth", "Cut bits", "Floor", "Ceiling", "Node accuracy", "Certified bits"]
    print("", tabulate([classified(*it) for it in ON_GRAPH10], header, "github"), "", sep="\n")
    least, middle = min(shares[2]), median(shares[3])
    print(f"The least share at distance 2 is {least:.1%}; the target is {LEAST_AT_2:.0%}.")
    print(f"The median share at distance 3 is {middle:.1%}; the target is {MEDIAN_AT_3:.0%}.")
    sys.exit(least < LEAST_AT_2 or middle < MEDIAN_AT_3)


if __name__ == "__main__":
    main()
