"""The certificate, on channels whose information is known from a formula."""

import numpy as np
import pytest
from scipy.stats import entropy

from gnncap.theory.certificate import MISS, accuracy_ceiling, certify, lower_bound


def through(channel, rng, payloads, bits=8):
    """Logits and bits for validation, and for the test."""
    sent = [rng.integers(2, size=(count, bits), dtype=np.uint8) for count in payloads]
    return [(channel(2.0 * each - 1, rng), each) for each in sent]


def flipping(chance):
    return lambda signs, rng: np.where(rng.random(signs.shape) < chance, -signs, signs)


def erasing(signs, rng):
    """A whole payload at a time, so that the gains are far from normal."""
    return signs * (rng.random((len(signs), 1)) < 0.9)


CHANNELS = {
    "nothing": (flipping(0.5), 0),
    "noisy": (flipping(0.11), 8 * (1 - entropy([0.11, 0.89], base=2))),
    "nearly perfect": (flipping(0.002), 8 * (1 - entropy([0.002, 0.998], base=2))),
    "erasing": (erasing, 8 * 0.9),
}


@pytest.mark.parametrize("name", CHANNELS)
def test_it_comes_close_to_the_information_from_below(name):
    channel, truth = CHANNELS[name]
    proven = certify(*through(channel, np.random.default_rng(0), (2000, 4000))).certified_bits
    assert truth - 0.25 <= proven <= truth


@pytest.mark.parametrize("name", ["noisy", "nearly perfect", "erasing"])
def test_the_interval_covers_where_the_plain_estimate_does_not(name):
    (channel, truth), rng = CHANNELS[name], np.random.default_rng(1)
    results = [certify(*through(channel, rng, (200, 100))) for _ in range(120)]
    assert np.mean([it.certified_bits > truth for it in results]) <= MISS
    assert np.mean([it.estimated_bits > truth for it in results]) > 0.15


def test_the_bound_covers_a_rare_loss_that_fools_the_normal_interval():
    samples = 10.0 * (np.random.default_rng(0).random((400, 100)) > 0.02)
    normal = samples.mean(axis=1) - 1.96 * samples.std(axis=1) / 10
    assert np.mean(normal > 9.8) > 4 * MISS
    assert np.mean([lower_bound(it, samples[0]) > 9.8 for it in samples]) <= MISS


@pytest.mark.parametrize("distort", [lambda z: 1e6 * z, lambda z: -1e-4 * z, lambda z: z + 50])
def test_confidence_sign_and_offset_cost_nothing(distort):
    splits = through(flipping(0.11), np.random.default_rng(0), (500, 500))
    distorted = [(distort(logits), bits) for logits, bits in splits]
    assert certify(*distorted) == pytest.approx(certify(*splits))


def test_it_is_not_tuned_on_the_test_payloads():
    validation, (logits, bits) = through(flipping(0.0), np.random.default_rng(0), (200, 200))
    assert certify(validation, (logits, bits)).certified_bits > 7
    assert certify(validation, (-logits, bits)).certified_bits == 0


def test_infinite_answers_count_and_nan_does_not():
    def extreme(signs, rng):
        return signs * np.where(np.arange(8) < 3, np.inf, np.nan)

    proven = certify(*through(extreme, np.random.default_rng(0), (2000, 4000))).certified_bits
    assert 2.9 < proven <= 3


@pytest.mark.parametrize("wrong", [0.01, 0.11, 0.4])
def test_the_accuracy_ceiling_inverts_the_binary_entropy(wrong):
    bits = 32 * (1 - entropy([wrong, 1 - wrong], base=2))
    assert accuracy_ceiling(bits, 32) == pytest.approx(1 - wrong)
