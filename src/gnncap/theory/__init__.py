"""The paper's theory and its exact counterparts. docs/theory.md has the statements and proofs."""

from gnncap.theory.capacities import Architecture, Capacity, adaptive_capacity, capacity, min_cut
from gnncap.theory.ceilings import anonymous_ceiling, ceiling, certified_bits
from gnncap.theory.complexity import expected_symbols, worst_case_symbols
from gnncap.theory.counts import class_count, half_count
from gnncap.theory.laws import entropy, random_graph_law
from gnncap.theory.protocol import Protocol, Transcript, consensus_by_blocks
from gnncap.theory.theorems import Bound, lemma_3_1, theorem_3_2, theorem_3_3, theorem_3_4

__all__ = [
    "Architecture",
    "Bound",
    "Capacity",
    "Protocol",
    "Transcript",
    "adaptive_capacity",
    "anonymous_ceiling",
    "capacity",
    "ceiling",
    "certified_bits",
    "class_count",
    "consensus_by_blocks",
    "entropy",
    "expected_symbols",
    "half_count",
    "lemma_3_1",
    "min_cut",
    "random_graph_law",
    "theorem_3_2",
    "theorem_3_3",
    "theorem_3_4",
    "worst_case_symbols",
]
