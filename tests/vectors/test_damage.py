"""Damaged files are refused in our own words, or give sound vectors."""

import contextlib
import functools
import itertools
import json
import operator
import pickle
import random
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import safetensors.numpy

import vecmill
from vecmill.analysis.health import doubts
from vecmill.errors import InputError, VecmillError, VecmillWarning

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODEL, CHECKPOINT = FIXTURES / "model-1.safetensors", FIXTURES / "checkpoint-1.safetensors"
ODD = None, -1, 10**400, float("nan"), float("inf"), "x", [], {"a": 1}
_numbers = itertools.count()


def parts_of(path):
    with safetensors.safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["vecmill"]), safetensors.numpy.load_file(path)


def packed(description, tensors):
    return safetensors.numpy.save(tensors, {"vecmill": json.dumps(description)})


@pytest.fixture
def load(write):
    return lambda content: vecmill.load(write(f"v{next(_numbers)}", content))  # a mapped file is never rewritten


@pytest.fixture
def resume(write):
    def resume(content):
        output = write(f"m{next(_numbers)}.checkpoint", content).with_suffix("")
        return vecmill.train(FIXTURES / "corpus.txt", output=output, resume=True, dim=4, epochs=6)

    return resume


def with_damaged_bytes(content, count):
    chance = random.Random(0)
    for _ in range(count):
        at, new = chance.randrange(len(content)), chance.choice([chance.randbytes(1), b"9", b" ", b"\n", b"\xff"])
        yield content[:at] + new + content[at + chance.choice([1, 1, 1, 1, 0, 9, len(content)]) :]


def with_odd_field(path, place):
    for value in ODD:
        description, tensors = parts_of(path)
        *parents, last = (int(name) if name.isdigit() else name for name in place.split("."))
        functools.reduce(operator.getitem, parents, description)[last] = value
        yield packed(description, tensors)


def check_shapes(vectors):
    """Compiled code trusts these shapes."""
    assert np.isfinite(vectors.matrix).all()
    assert vectors.matrix.shape == (len(vectors.keys), vectors.dim)
    assert vectors.counts is None or vectors.counts.shape == (len(vectors),)
    assert not vectors.state or vectors.state.outputs.shape == vectors.matrix.shape
    assert not vectors.subwords or vectors.subwords.matrix.shape == (len(vectors.subwords.ngrams), vectors.dim)


def accepted(use, contents, refusal=InputError):
    """The result for each content that is not refused, by its place among them."""
    results = {}
    for number, content in enumerate(contents):
        with contextlib.suppress(refusal), warnings.catch_warnings(action="ignore", category=VecmillWarning):
            results[number] = use(content)
    return results


@pytest.mark.parametrize("format", ["vecmill", "word2vec", "word2vec-binary", "glove", "parquet"])
def test_damaged_bytes_in_a_vector_file(load, tmp_path, format):
    (sound := vecmill.load(MODEL)).save(tmp_path / "sound", format)
    content = (tmp_path / "sound").read_bytes()
    assert np.array_equal(load(content).matrix, sound.matrix)
    loaded = accepted(load, with_damaged_bytes(content, 400))
    assert 0 < len(loaded) < 400
    for vectors in loaded.values():
        check_shapes(vectors)
        if format == "vecmill":  # with its checksums, only damage to what queries do not use gets through
            assert (vectors.keys, vectors.matrix.tolist()) == (sound.keys, sound.matrix.tolist())


MODEL_FIELDS = {  # and the odd values that can stand there
    "version": [], "output_share": [], "tokenizer": [], "tokenizer.keep_case": ODD, "run": [None, []], "run.tokens": [],
    "run.tokens_in_vocabulary": [], "run.loss": [], "run.loss.5": [], "run.settings": [], "run.settings.negatives": [],
}  # fmt: skip


@pytest.mark.parametrize("place", MODEL_FIELDS)
def test_an_odd_field_in_a_model_is_refused_unless_the_model_still_trains(load, place):
    assert len(load(packed(*parts_of(MODEL)))) == 13
    loaded = accepted(load, with_odd_field(MODEL, place))
    assert [ODD[number] for number in loaded] == list(MODEL_FIELDS[place])
    for vectors in loaded.values():
        doubts(vectors)
        check_shapes(vecmill.train(FIXTURES / "corpus.txt", start_from=vectors, epochs=1))


CHECKPOINT_FIELDS = {
    "options": [{"a": 1}], "position": [], "position.0": [], "position.2": [10**400], "losses": [], "losses.0.1": [],
}  # fmt: skip


@pytest.mark.parametrize("place", CHECKPOINT_FIELDS)
def test_an_odd_field_in_a_checkpoint_is_refused_unless_the_run_still_ends_well(resume, place):
    sound = resume(packed(*parts_of(CHECKPOINT)))
    resumed = accepted(resume, with_odd_field(CHECKPOINT, place))
    assert [ODD[number] for number in resumed] == CHECKPOINT_FIELDS[place]
    for vectors in resumed.values():
        assert vectors.run.loss[-1] == pytest.approx(sound.run.loss[-1], rel=0.1)


def test_damaged_bytes_in_a_checkpoint_without_checksums(resume):
    resumed = accepted(resume, with_damaged_bytes(CHECKPOINT.read_bytes(), 100), refusal=VecmillError)
    assert 0 < len(resumed) < 100
    for vectors in resumed.values():
        check_shapes(vectors)
        assert np.isfinite(vectors.run.loss).all()


@pytest.mark.parametrize("name", ["keys", "ngrams", "phrases"])
@pytest.mark.parametrize("first", ["[" * 10_000, "7", "[[]]", r'"\ud800"'], ids=["deep", "number", "list", "surrogate"])
def test_strings_that_are_none_are_refused(load, name, first):
    description, tensors = parts_of(MODEL)
    rest = json.loads(tensors[name].tobytes())[1:]
    tensors[name] = np.frombuffer(f"[{', '.join([first, *map(json.dumps, rest)])}]".encode(), np.uint8)
    with pytest.raises(InputError, match="damaged"):
        load(packed(description, tensors))


@pytest.mark.parametrize("name", ["vectors", "ngram_vectors", "outputs", "mean"])
def test_a_tensor_with_a_nan_is_refused_when_it_is_used(load, name):
    description, tensors = parts_of(MODEL)
    tensors[name][..., 0] = np.nan
    with pytest.raises(InputError, match="not finite"):
        vectors = load(packed(description, tensors))
        if name == "ngram_vectors":
            vectors.embed(vectors.keys[0] + "s")
        elif name != "vectors":
            vecmill.train(FIXTURES / "corpus.txt", start_from=vectors)


def test_a_checkpoint_with_a_nan_is_damaged_and_not_diverged(resume):
    description, tensors = parts_of(CHECKPOINT)
    tensors["inputs"][0, 0] = np.nan
    with pytest.raises(InputError, match="damaged"):
        resume(packed(description, tensors))


def test_too_wide_vectors_are_refused_in_every_format(load, tmp_path):
    description, tensors = parts_of(MODEL)
    wide = {name: tensors[name] for name in ("keys", "phrases")} | {"vectors": np.ones((13, 65_537), np.float32)}
    pyarrow.parquet.write_table(pa.table({"key": ["tea"], "vector": [[1.0] * 65_537]}), tmp_path / "wide")
    for content in (packed(description, wide), (tmp_path / "wide").read_bytes()):
        with pytest.raises(InputError, match="65,537 dimensions"):
            load(content)


def test_a_header_without_padding_is_valid_and_gives_aligned_vectors(load):
    content = MODEL.read_bytes()
    size = int.from_bytes(content[:8], "little")
    vectors = load((size + 1).to_bytes(8, "little") + b"{ " + content[9:])
    assert vectors.matrix.flags.aligned
    assert np.array_equal(vectors.matrix, vecmill.load(MODEL).matrix)


@pytest.fixture(scope="module")
def full_model(planted):
    lines = [f"{line} rare{k}" for k, line in enumerate(planted.lines(300))]
    return vecmill.train(lines, dim=16, subwords=True)


def with_zeroed_block(path, name):
    content = bytearray(path.read_bytes())
    size = int.from_bytes(content[:8], "little")
    start = 8 + size + json.loads(content[8 : 8 + size])[name]["data_offsets"][0]
    content[start : start + 32] = bytes(32)
    return bytes(content)


@pytest.mark.parametrize("name", ["vectors", "counts", "dispersion", "outputs", "mean", "ngram_vectors", "rare_counts"])
def test_a_zeroed_block_is_refused_wherever_it_would_be_passed_on(command, full_model, planted, write, tmp_path, name):
    full_model.save(tmp_path / "sound")
    damaged, text = write("damaged", with_zeroed_block(tmp_path / "sound", name)), planted.write(tmp_path / "t.txt")
    for arguments in (
        ["convert", damaged, tmp_path / "v.txt"],
        ["convert", damaged, tmp_path / "m", "--limit", 3],
        ["train", text, "-o", tmp_path / "m", "--start-from", damaged],
    ):
        assert f"the checksum of its {name} is wrong" in command.error(*arguments)
    for use in (lambda vectors: vectors.save(tmp_path / "m"), pickle.dumps):
        with pytest.raises(InputError, match="checksum"):
            use(vecmill.load(damaged))
    assert not (tmp_path / "m").exists()


def test_loading_checks_the_vectors_and_the_description(full_model, load, tmp_path):
    full_model.save(sound := tmp_path / "sound")
    with pytest.raises(InputError, match="checksum of its vectors"):
        load(with_zeroed_block(sound, "vectors"))
    with pytest.raises(InputError, match="checksum of its description"):
        load(sound.read_bytes().replace(b'offset\\": 2.', b'offset\\": 3.'))


def test_a_checkpoint_with_a_zeroed_block_is_refused(resume):
    with pytest.raises(InputError, match="checksum of its inputs"):
        resume(with_zeroed_block(FIXTURES / "checkpoint-2.safetensors", "inputs"))
