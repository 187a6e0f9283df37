import os
import platform
import subprocess
import sys

import numba
import numpy as np
import pytest

from vecmill.training.cpu.backend import LockFree
from vecmill.training.cpu.kernel import Matrix, Sample, Scratch, Step, kernel_for, sigmoid, softplus
from vecmill.training.cpu.simd import LANES, load, store
from vecmill.training.cpu.tile import CENTRES, PANELS, Shape, weighting_for
from vecmill.training.schedule import epoch_span

ROWS, RATE = 23, 0.01  # so few rows that every tile repeats some

OFFSET = 1.25
SIGMOID_ERROR = 5e-4


def train_tile(inputs, outputs, sample, shape, weighting, phase, rate_scales, limit=1e9):
    """Run the kernel on copies, and return how each matrix changed, and the loss."""
    dim = inputs.shape[1]
    matrices = [
        Matrix(np.pad(matrix, ((0, 0), (0, shape.width - dim))).ravel(), rate_scales) for matrix in (inputs, outputs)
    ]
    sizes = CENTRES * shape.width, PANELS * shape.stride, shape.stride
    scratch = Scratch(
        *(np.zeros(size, np.float32) for size in sizes),
        np.zeros(CENTRES + shape.contexts + shape.shared, int),
        np.zeros(2),
    )
    kernel_for(shape)(
        *matrices, sample, weighting, Step(1, RATE, RATE, np.float32(limit), np.float32(OFFSET), phase, 1), scratch
    )
    after = [matrix.values.reshape(ROWS, -1) for matrix in matrices]
    assert not any(matrix[:, dim:].any() for matrix in after)
    return after[0][:, :dim] - inputs, after[1][:, :dim] - outputs, scratch.loss


def random_tile(dim, shape, breaks):
    random = np.random.default_rng(dim)
    inputs, outputs = random.normal(0, dim**-0.25, (2, ROWS, dim)).astype(np.float32)
    words = random.integers(ROWS, size=2 * shape.contexts + 3 * CENTRES, dtype=np.int32)
    lines = np.cumsum(random.random(len(words)) < breaks, dtype=np.int32)
    negatives = random.integers(ROWS, size=2 * shape.shared, dtype=np.int32)
    return inputs, outputs, Sample(words, words, lines, negatives), random.uniform(0.5, 1, ROWS).astype(np.float32)


@pytest.mark.parametrize("breaks", [0, 0.2])
@pytest.mark.parametrize(
    ("dim", "window", "negatives"), [(1, 1, 1), (100, 5, 5), (37, 2, 3), (300, 11, 7), (1025, 4, 2)]
)
def test_a_tiles_update_is_the_gradient_of_the_pytorch_model(reference, dim, window, negatives, breaks):
    shape = Shape.of(dim, window, negatives)
    weighting = weighting_for(shape, window, negatives)
    inputs, outputs, sample, rate_scales = random_tile(dim, shape, breaks)
    shifts = len(weighting.weights) // shape.stride
    results = [train_tile(inputs, outputs, sample, shape, weighting, phase, rate_scales) for phase in range(shifts)]
    weights = weighting.weights.reshape(shifts, -1, 2)
    for phase, (input_change, output_change, loss) in enumerate(results):
        shift = (phase + 1) % shifts
        pairs = [
            (sample.words[at], sample.words[other], weights[shift, t, at % 2])
            for at in range(shape.contexts, shape.contexts + CENTRES)
            for t, other in enumerate(at - at % 2 - weighting.fewest_before - shift + np.arange(shape.contexts))
            if sample.lines[other] == sample.lines[at]
        ]
        *gradients, expected_loss = reference(
            inputs, outputs, pairs, sample.negatives[: shape.shared], negatives, OFFSET
        )
        for change, gradient in zip((input_change, output_change), gradients, strict=True):
            expected = RATE * rate_scales[:, None] * gradient
            assert np.abs(change - expected).max() < 5 * SIGMOID_ERROR * np.abs(expected).max()
        total_weight = float(sum(weight for _, _, weight in pairs))
        assert loss[0] == pytest.approx(expected_loss, abs=SIGMOID_ERROR * total_weight * (1 + negatives))
        assert loss[1] == pytest.approx(total_weight, rel=1e-4)


@pytest.mark.parametrize("window", [*range(1, 14), 100])
def test_the_shifting_contexts_give_each_distance_its_skip_gram_weight(window):
    shape = Shape.of(16, window, 5)
    weighting = weighting_for(shape, window, 5)
    weights = weighting.weights.reshape(-1, shape.stride // 2, 2)[:, : shape.contexts]
    totals = dict.fromkeys(range(-shape.contexts, shape.contexts), 0)
    for (shift, t, centre), weight in np.ndenumerate(weights):
        totals[t - centre - weighting.fewest_before - shift] += weight / (2 * len(weights))
    assert totals == pytest.approx({d: max(window + 1 - abs(d), 0) / window if d else 0 for d in totals}, abs=1e-5)


def test_no_number_moves_further_than_the_limit():
    shape = Shape.of(100, 5, 5)
    inputs, outputs, sample, rate_scales = random_tile(100, shape, 0)
    sample = sample._replace(centres=(np.arange(len(sample.words)) % ROWS).astype(np.int32))
    free, limited = (
        train_tile(inputs, outputs, sample, shape, weighting_for(shape, 5, 5), 0, rate_scales, limit)[0]
        for limit in (1e9, 0.01)
    )
    assert np.abs(free).max() > 0.02
    assert limited == pytest.approx(free.clip(-0.01, 0.01), abs=1e-6)


@pytest.mark.parametrize(
    ("ours", "exact"), [(sigmoid, lambda x: 1 / (1 + np.exp(-x))), (softplus, lambda x: np.logaddexp(0, x))]
)
def test_the_sigmoid_and_the_loss_keep_to_the_stated_error(ours, exact):
    @numba.njit
    def apply(values):
        for at in range(0, len(values), LANES):
            store(values, at, ours(load(values, at, LANES)))

    scores = np.linspace(-40, 40, 16_000, dtype=np.float32)
    apply(values := scores.copy())
    assert np.abs(values - exact(scores)).max() < SIGMOID_ERROR


@pytest.mark.parametrize("window", [1, 5, 40])
@pytest.mark.parametrize("length", [1, 16, 17, 999])
def test_the_sample_covers_everything_that_the_kernel_reads(plan_for, window, length):
    plan = plan_for([[f"w{k % 50}" for k in range(length)]], window=window, subsample=0)
    shape = Shape.of(100, window, 5)
    sample, tiles = LockFree(plan)._sample(epoch_span(plan, 0, 256))
    assert tiles * CENTRES >= length
    assert len(sample.words) == len(sample.lines) >= 2 * shape.contexts + (tiles + 1) * CENTRES
    assert len(sample.negatives) == (tiles + 1) * shape.shared
    assert all(0 <= rows.min() <= rows.max() < plan.rows for rows in (sample.words, sample.negatives))


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64") or LANES < 16, reason="needs a CPU that can run both")
@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx,+avx2,+fma"), ("nehalem", "+sse4.2")])
def test_narrower_registers_give_the_same_update(cpu, features):
    """SSE has NEON's four lanes."""
    environment = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    arguments = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "pytorch_model and (100-5-5 or 37-2-3)"]
    assert "4 passed" in subprocess.run(arguments, env=environment, capture_output=True, text=True).stdout
