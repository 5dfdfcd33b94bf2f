"""The bits that receivers' answers prove them to hold. docs/relay.md has the proof.

An answer is a logit for each bit of a payload: [payloads, bits], beside the true bits.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MISS = 0.025  # the chance that the bound is above the truth, as at the lower end of a 95% interval
HEDGE = 1e-3  # the share of every bet that goes to a uniform guess, so that no loss is unbounded
MOST_STAKE = 0.9
Values = NDArray[np.float64]


class Certificate(NamedTuple):
    validation_bits: float  # the mean gain on the payloads that calibrated the answers
    estimated_bits: float  # the same on fresh ones
    certified_bits: float


def certify(
    validation: tuple[np.ndarray, np.ndarray], test: tuple[np.ndarray, np.ndarray]
) -> Certificate:
    """Each is the logits and the bits. All that is tuned is tuned on `validation`."""
    calibration = Calibration.of(*validation)
    tuning, fresh = (gains(calibration(logits), bits) for logits, bits in (validation, test))
    proven = lower_bound(fresh - math.log2(HEDGE), tuning - math.log2(HEDGE)) + math.log2(HEDGE)
    return Certificate(*(max(0.0, float(it)) for it in (tuning.mean(), fresh.mean(), proven)))


def gains(logits: Values, bits: np.ndarray) -> Values:
    """For each payload, log₂ of the chance that the answers give it over a uniform guess's.

    But for the hedge, that is the sum over its bits of 1 - cross-entropy.
    """
    plain = (1 - surprise(logits, bits) / math.log(2)).sum(axis=1)
    return np.logaddexp2(plain + math.log2(1 - HEDGE), math.log2(HEDGE))


def surprise(logits: Values, truth: np.ndarray) -> Values:
    """The cross-entropy, in nats."""
    return np.logaddexp(0, logits) - truth * logits


class Calibration(NamedTuple):
    """A slope and an offset for each bit, so that the answers' confidence costs nothing."""

    centre: Values
    spread: Values
    line: Values  # [bits, 2]

    @classmethod
    def of(cls, logits: np.ndarray, bits: np.ndarray) -> Calibration:
        """Logistic regression by Newton's method, with Platt's softened targets."""
        values, spread = finite(logits), finite(logits).std(axis=0)
        centre, spread = values.mean(axis=0), np.where(spread > 0, spread, 1)
        x = (values - centre) / spread
        truth, line = (bits * float(len(bits)) + 1) / (len(bits) + 2), np.zeros((len(centre), 2))

        def loss(line: Values) -> Values:
            return surprise(x * line[:, 0] + line[:, 1], truth).sum(axis=0)[:, None]

        def sums(weights: Values, powers: int) -> Values:
            return np.stack([(weights * x**it).sum(axis=0) for it in reversed(range(powers))], 1)

        length, least = np.ones((len(centre), 1)), loss(line)
        for _ in range(20):
            chance = (1 + np.tanh((x * line[:, 0] + line[:, 1]) / 2)) / 2
            slope = sums(chance - truth, 2)
            curve = sums(chance * (1 - chance), 3)[:, [[0, 1], [1, 2]]] + 1e-9 * np.eye(2)
            step = np.linalg.solve(curve, slope[..., None])[..., 0]
            if abs(step).max() < 1e-5:
                break
            tried = line - length * step
            better = (now := loss(tried)) <= least
            line, length = np.where(better, tried, line), np.where(better, 1, length / 4)
            least = np.where(better, now, least)
        return cls(centre, spread, line)

    def __call__(self, logits: np.ndarray) -> Values:
        return (finite(logits) - self.centre) / self.spread * self.line[:, 0] + self.line[:, 1]


def finite(logits: np.ndarray) -> Values:
    return np.nan_to_num(logits.astype(float)).clip(-1e30, 1e30)


def lower_bound(values: Values, pilot: Values) -> float:
    """On the mean of independent values that are never negative, for any number and any law.

    Start with 1, and stake a fixed share of the wealth on each value over m. If the mean is at most
    m, the wealth reaches 1/MISS with a chance of at most MISS. The `pilot` chooses the share.
    """
    goal = -math.log(MISS)
    best = pilot.mean() * math.sqrt(2 * goal / len(values)) / max(pilot.std(), 1e-9)
    stake, low, high = min(best, MOST_STAKE), 0.0, float(values.mean())
    while high - low > 1e-9:
        middle = (low + high) / 2
        refuted = np.log1p(stake * (values / middle - 1)).sum() >= goal
        low, high = (middle, high) if refuted else (low, middle)
    return low


def accuracy_ceiling(bits: float, payload: int) -> float:
    """The largest share of uniform bits that can be named rightly from so many bits about them.

    >>> accuracy_ceiling(0, 8), round(accuracy_ceiling(4, 8), 3), accuracy_ceiling(9, 8)
    (0.5, 0.89, 1.0)
    """
    if not 0 < bits < payload:
        return 1.0 if bits else 0.5
    low, high = 0.5, 1.0
    while high - low > 1e-12:
        right = (low + high) / 2
        needed = 1 + right * math.log2(right) + (1 - right) * math.log2(1 - right)
        low, high = (right, high) if needed <= bits / payload else (low, right)
    return high
