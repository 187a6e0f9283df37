"""On a GPU these run on the card. Without one, they run in Triton's interpreter, and the kernel is only compiled."""

import dataclasses
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import vecmill
from vecmill.corpus.reading import read_corpus
from vecmill.errors import MissingExtraError, SettingsError, TrainingError, VecmillWarning
from vecmill.options.settings import Settings
from vecmill.training import devices
from vecmill.training.plan import make_plan
from vecmill.training.request import Request
from vecmill.training.sampling import Subsampler
from vecmill.training.schedule import epoch_span

HAS_GPU = torch.cuda.is_available()
if not HAS_GPU:
    os.environ["TRITON_INTERPRET"] = "1"  # read when the kernel is defined
pytest.importorskip("triton")

from vecmill.training.cuda import backend as cuda  # noqa: E402
from vecmill.training.cuda.feed import Feed  # noqa: E402
from vecmill.training.cuda.kernel import CENTRES, Shape  # noqa: E402
from vecmill.training.cuda.trial import check_update  # noqa: E402

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
DEVICE = torch.device("cuda" if HAS_GPU else "cpu")


def without_interpreter(code):
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


def written(drawn_sample, shape):
    words, lines, negatives, (length,) = (tensor.cpu().numpy() for tensor in drawn_sample)
    return words[:length], lines[:length], negatives[: -(-length // CENTRES) * shape.dilation * shape.shared]


@pytest.mark.parametrize(("dim", "window", "negatives"), [(1, 1, 1), (100, 5, 5), (300, 16, 5), (37, 3, 40)])
def test_the_update_is_the_gradient_of_the_pytorch_model(plan_for, reference, dim, window, negatives):
    random = np.random.default_rng(dim)
    plan = plan_for(
        [random.integers(30, size=length) for length in (3, 40, 1, 25)],
        dim=dim,
        window=window,
        negatives=negatives,
        subsample=0,
    )
    backend, shape = cuda.CudaBackend(plan), Shape.of(dim, window, negatives)
    before = random.normal(0, dim**-0.25, (2, plan.rows, dim)).astype(np.float32)
    with backend.filling() as matrices:
        matrices.inputs[:, :dim], matrices.outputs[:, :dim] = before
    drawn_sample, loss, rate = backend.feed.sample(epoch_span(plan, 0, 10**6)), torch.zeros(2, device=DEVICE), 1e-4
    backend.launch(drawn_sample, rate, rate, loss)  # the rate is so low that tiles hardly see each other's steps

    words, lines, drawn, (length,) = (tensor.cpu().numpy() for tensor in drawn_sample)
    assert length == 69
    expected = [0, 0, 0]
    for tile in range(3 * shape.dilation):
        first, phase = tile // shape.dilation * CENTRES, tile % shape.dilation
        pairs = [
            (words[at], words[other], (window + 1 - abs(other - at)) / window)
            for at in range(first, min(first + CENTRES, length))
            for other in range(max(at - window, 0), min(at + window + 1, length))
            if other != at and lines[other] == lines[at] and (other - first + window) % shape.dilation == phase
        ]
        if pairs:
            found = reference(*before, pairs, drawn[tile * shape.shared :][: shape.shared], negatives, plan.offset)
            expected = [total + part for total, part in zip(expected, found, strict=True)]
    for matrix, start, rate_scales, gradient in zip(
        backend.matrices, before, (plan.rate_scales, plan.rate_scales), expected, strict=False
    ):
        step = rate * rate_scales[:, None] * gradient
        assert np.abs(matrix[:, :dim].cpu().numpy() - start - step).max() < 0.03 * np.abs(step).max()
        assert not matrix[:, dim:].any()
    assert loss[0].item() == pytest.approx(expected[2], rel=0.02)


@pytest.mark.parametrize("baskets", [False, True])
def test_streaming_gives_the_same_sample_as_a_resident_corpus_at_the_right_frequencies(plan_for, baskets):
    plan = plan_for((np.random.default_rng(0).zipf(1.3, 200_000) % 50).reshape(-1, 20), baskets=baskets, subsample=0.01)
    span = epoch_span(plan, 0, 4096)
    shape = Shape.of(16, 5, 5)
    resident, streamed = (written(Feed(plan, shape, DEVICE, room).sample(span), shape) for room in (2**40, 0))
    assert all(np.array_equal(a, b) for a, b in zip(resident, streamed, strict=True))
    words, lines, negatives = resident
    assert (np.diff(lines) >= 0).all()
    assert np.unique(lines, return_counts=True)[1].max() <= 20
    for seen, expected in [
        (words, plan.corpus.vocabulary.counts * plan.keep_chances),
        (negatives, len(negatives) * plan.negative_chances),
    ]:
        assert (np.abs(np.bincount(seen) - expected) < 4.5 * np.sqrt(expected)).all()


def test_twenty_words_find_their_clusters_behind_the_same_loop(planted, tmp_path):
    vectors = vecmill.train(
        planted.lines(150, topics=4, words=5), device="cuda", dim=16, epochs=12, output=tmp_path / "m"
    )
    assert planted.purity(vectors) == 1
    assert vectors.run.loss[-1] < vectors.run.loss[0]
    assert vecmill.load(tmp_path / "m").run.settings["device"] == "cuda"


def test_the_card_is_fed_the_walks_that_the_cpu_takes():
    request = Request.of(vecmill.Graph([(1, 2), (2, 3), (3, 1), (3, 4)], q=2, walks=9), {})
    plan = make_plan(read_corpus(request.source, request.settings()), request.settings())
    span, shape = epoch_span(plan, 0, 256), Shape.of(16, 10, 5)
    words, lines = np.empty((2, span.tokens + 1), np.int32)
    kept = Subsampler(plan.corpus, plan.keep_chances).fill(span, words, lines)
    on_card, their_lines, _ = written(Feed(plan, shape, DEVICE, 2**40).sample(span), shape)
    assert on_card.tolist() == words[:kept].tolist()
    assert np.unique(their_lines, return_counts=True)[1].tolist() == [80] * 36


def test_less_than_a_tile_trains_with_subwords_and_from_an_earlier_model(model):
    further = vecmill.train(["t0w0 t0w1 fresh"], start_from=model, min_count=1, subwords=True, device="cuda", epochs=2)
    assert not np.array_equal(further["t0w0"], model["t0w0"])
    assert further.get("freshly") is not None


def test_the_work_in_flight_fits_the_data(plan_for, planted):
    small, narrow, large = (
        plan_for(planted.lines(topics=topics), epochs=epochs) for topics, epochs in [(500, 1), (2, 10**4), (500, 10**4)]
    )
    assert [cuda.programs_for(plan, 264) for plan in (small, narrow, large)] == [1, 5, 264]


def test_matrices_too_large_for_the_card_are_refused_with_the_sizes(planted, monkeypatch):
    monkeypatch.setattr(cuda, "_card", lambda: (DEVICE, 10**9, 264))
    with pytest.raises(SettingsError, match=r"need 1\.7 GB on the GPU, which has 1\.0 GB free"):
        vecmill.train(planted.lines(), device="cuda")


def test_auto_takes_the_gpu_only_for_a_long_job(plan_for, planted):
    def choice(**settings):
        return devices.open_backend(plan_for(planted.lines(), dim=16, **settings), Settings(**settings)).device

    assert [
        choice(),
        choice(epochs=10**5),
        choice(epochs=10**5, reproducible=True),
        choice(epochs=10**5, threads=1),
    ] == ["cpu", "cuda", "cpu", "cpu"]


def failing(message):
    def fail(*_):
        raise RuntimeError(f"{message}\nand many more lines")

    return fail


def altering_the_offset(self, *arguments, launch=cuda.CudaBackend.launch):
    self._plan = dataclasses.replace(self._plan, offset=0.0)
    launch(self, *arguments)


def losing_a_word(self, span, sample=Feed.sample):
    drawn_sample = sample(self, span)
    return drawn_sample._replace(length=(drawn_sample.length - 1).clamp(min=0))


FAULTS = {
    "Failed to find C compiler": (cuda, "start_card", failing("Failed to find C compiler")),
    "illegal memory access": (cuda.CudaBackend, "launch", failing("illegal memory access")),
    "which has 1.0 GB free": (cuda, "_card", lambda: (DEVICE, 10**9, 264)),
    "trial update on the GPU was wrong": (cuda.CudaBackend, "launch", altering_the_offset),
    "sampled the wrong tokens": (Feed, "sample", losing_a_word),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_card_that_fails_is_done_without_under_auto_and_named_under_cuda(planted, monkeypatch, reason):
    monkeypatch.setattr(devices, "_GPU_START_SECONDS", 0)
    monkeypatch.setattr(*FAULTS[reason])
    with pytest.warns(VecmillWarning, match=f"training on the CPU.*{reason}"):
        vectors = vecmill.train(planted.lines(), dim=16, threads=2)
    assert (vectors.run.settings["device"], planted.purity(vectors)) == ("cpu", 1)
    with pytest.raises(vecmill.VecmillError, match=f"{reason}.*`device='cpu'`"):
        vecmill.train(planted.lines(), dim=16, device="cuda")


def test_under_cuda_a_missing_compiler_is_named_before_reading(monkeypatch):
    monkeypatch.setattr(*FAULTS["Failed to find C compiler"])
    with pytest.raises(TrainingError, match="C compiler"):
        vecmill.train("unread", device="cuda")


@pytest.mark.parametrize(("dim", "window", "negatives"), [(1, 1, 1), (100, 5, 5), (300, 20, 5), (37, 50, 40)])
def test_a_sound_kernel_passes_its_trial_even_where_the_caller_has_turned_gradients_off(
    plan_for, planted, dim, window, negatives
):
    with torch.inference_mode():
        check_update(plan_for(planted.lines(50), dim=dim, window=window, negatives=negatives, baskets=True))


@pytest.mark.parametrize(("multiprocessors", "programs"), [(132, 264), (148, 264), (56, 112)])
def test_no_card_gets_more_tiles_in_flight_than_were_measured(monkeypatch, multiprocessors, programs):
    monkeypatch.setattr(
        cuda, "triton", SimpleNamespace(knobs=SimpleNamespace(runtime=SimpleNamespace(interpret=False)))
    )
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (0, 0))
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda _: SimpleNamespace(multi_processor_count=multiprocessors)
    )
    assert cuda._card()[2] == programs


@pytest.mark.parametrize("module", ["torch", "triton"])
def test_a_missing_library_is_named_with_its_install_command(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=rf"needs {module} .*pip install .torch>=\S+ .triton>="):
        vecmill.train("unread", device="cuda")


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
def test_a_missing_gpu_is_named():
    assert (
        "SettingsError: `device='cuda'`"
        in without_interpreter("import vecmill; vecmill.train('unread', device='cuda')").stderr
    )


COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from vecmill.training.cuda.kernel import OPTIONS, Shape, train_tiles
from vecmill.training.cuda.sampling import draw_negatives, subsample

def build(function, capability, kinds, *constants):
    kinds, names = kinds.split(), function.arg_names
    signature = dict(zip(names, kinds + ["constexpr"] * len(constants), strict=True))
    aligned = {(k,): [["tt.divisibility", 16]] for k, kind in enumerate(kinds) if "*" in kind}
    source = triton.compiler.ASTSource(function, signature, dict(zip(names[len(kinds) :], constants)), aligned)
    kernel = triton.compile(source, GPUTarget("cuda", capability, 32), OPTIONS)
    print("mma" in kernel.asm["ptx"], kernel.metadata.shared <= 99 * 1024)
    return kernel.asm["ptx"]

for capability, settings in [(80, (100, 5, 5)), (90, (100, 5, 5)), (80, (1024, 20, 15)), (90, (300, 5, 5))]:
    ptx = build(train_tiles, capability, "*fp32 " * 4 + "*i32 " * 4 + "*fp32 i32 " + "fp32 " * 5, *Shape.of(*settings))
    if settings[0] == 100:  # 96 rows of 128 numbers, 4 at a time by each of 128 threads
        assert ptx.count("ld.global.cg.v4") == 24, ptx.count("ld.global.cg.v4")
for write in (False, True):
    build(subsample, 90, "*i32 *i64 *i64 *fp32 i64 *i32 *i32 *i32", write)
build(draw_negatives, 90, "*i64 i64 i64 *i32 i32 i32 *i32")
"""


def test_the_kernels_compile_for_ampere_and_hopper_within_their_shared_memory_and_load_each_row_once():
    result = without_interpreter(COMPILE)
    assert result.stdout.splitlines() == ["True True"] * 4 + ["False True"] * 3, result.stderr


@needs_gpu
@pytest.mark.parametrize("options", [{}, {"dim": 300}, {"window": 20, "negatives": 15}, {"baskets": True}], ids=str)
def test_a_full_card_finds_planted_clusters(planted, options):
    assert planted.purity(vecmill.train(planted.lines(200_000, topics=500), device="cuda", epochs=20, **options)) > 0.99


@needs_gpu
def test_matrices_go_through_nccl_and_a_run_resumes_on_the_card(planted, tmp_path):
    def stop(progress):
        if progress.stage == "training" and progress.words > progress.total_words / 2:
            raise KeyboardInterrupt

    lines, options = (
        planted.lines(20_000, topics=100),
        {"device": "cuda", "distributed": True, "output": tmp_path / "m"},
    )
    torch.distributed.init_process_group("nccl", (tmp_path / "meeting").as_uri(), rank=0, world_size=1)
    try:
        with pytest.raises(KeyboardInterrupt):
            vecmill.train(lines, checkpoint_every=0, on_progress=stop, **options)
        vectors = vecmill.train(lines, resume=True, **options)
    finally:
        torch.distributed.destroy_process_group()
    assert vectors.run.exchange["bytes"] > 0
    assert planted.purity(vectors) > 0.99
