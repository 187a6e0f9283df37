"""What a programmer meets: names, signatures, docstrings and hints."""

import doctest
import inspect
import pathlib
import pkgutil
import pydoc
import re
import subprocess
import sys

import pytest
import torch

import vecmill
import vecmill.torch
from vecmill.errors import SettingsError

# As the manual of 0.1.0 shows them.
RELEASED = [
    "Corpus", "Vectors", "load", "train", "analysis.classification.classify", "analysis.comparison.compare",
    "analysis.evaluation.evaluate", "analysis.health.doubts", "analysis.next_item.next_item_hit_rate",
    "analysis.plots.plot", "analysis.plots.save_map", "sklearn.TextVectorizer", "torch.PairBatches",
    "torch.SkipGramModel", "torch.to_embedding",
]  # fmt: skip
OTHERS = [
    "Graph",
    "recommend",
    "neighbour_table",
    "analysis.classification.predict",
    "analysis.plots.map_page",
    "torch.TextEncoder",
    "text.tokenizer.Tokenizer.__call__",
]


def public_callables():
    for path in RELEASED + OTHERS:
        owner = pkgutil.resolve_name(f"vecmill.{path}")
        yield owner
        for name, method in inspect.getmembers(owner, inspect.isfunction) if inspect.isclass(owner) else ():
            is_public = not name.startswith("_") or name == "__call__"
            if is_public and method.__module__.startswith("vecmill"):
                yield method


@pytest.mark.parametrize("function", list(public_callables()), ids=lambda function: function.__qualname__)
def test_a_docstring_has_the_arguments_the_result_and_an_example_that_runs(function, folder):
    text, signature = inspect.getdoc(function), inspect.signature(function)
    arguments = re.search(r"^Args:\n((?:.+\n)+)", text, re.MULTILINE)
    described = re.findall(r"^    (\w+): ", arguments[1], re.MULTILINE) if arguments else []
    assert sorted(described) == sorted(signature.parameters.keys() - {"self"})
    assert ("Returns:" in text) == (signature.return_annotation is not None)
    if "gensim" in function.__name__:
        pytest.importorskip("gensim")
    names = {"pathlib": pathlib, "torch": torch, "vecmill": vecmill}
    example = doctest.DocTestParser().get_doctest(text, names, function.__qualname__, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert (failed, attempted > 0) == (0, True)


def test_every_exported_function_is_among_those_checked():
    exported = {getattr(package, name) for package in (vecmill, vecmill.torch) for name in package.__all__}
    assert exported - set(public_callables()) == {vecmill.VecmillError}


def test_help_lists_trains_options_with_their_defaults():
    text = pydoc.render_doc(vecmill.train, renderer=pydoc.plaintext)
    assert "min_count: int = 5" in text
    assert "min_count: Rarer keys get no vector. Items and nodes need only 1. Default: 5." in text


TYPED_PROGRAM = """import vecmill
vectors = vecmill.train("corpus.txt", dim=50, group_by="user", tokenizer=str.split, progress=True)
vecmill.train(source=["a b"], start_from=vectors).most_similar("a", k=3)[0].key.upper()
vecmill.train("corpus.txt", dim="50")
vecmill.train("corpus.txt", min_cuont=1)
vecmill.train("corpus.txt", device="gpu")
vectors.most_similar("a", topn=3)
vectors.wv
vecmill.evaluate(vectors, "ratings.txt").accuracy
vecmill.trian
"""


def test_a_type_checker_accepts_right_calls_and_finds_each_wrong_one(write, tmp_path):
    pytest.importorskip("mypy")
    program = write("program.py", TYPED_PROGRAM)
    result = subprocess.run([sys.executable, "-m", "mypy", program.name], cwd=tmp_path, capture_output=True, text=True)
    assert set(map(int, re.findall(r"program.py:(\d+): error", result.stdout))) == set(range(4, 11)), result.stdout


def run_python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    return result.stdout + result.stderr


@pytest.mark.parametrize("module", ["vecmill", "vecmill.cli"])
def test_importing_loads_no_numerical_library(module):
    assert run_python(f"import sys, {module}; print('numpy' in sys.modules)") == "False\n"


def test_every_name_can_be_imported_without_the_extras():
    blocked = "import sys; sys.modules.update(sklearn=None, scipy=None, matplotlib=None, torch=None)"
    said = run_python(f"{blocked}\nfrom vecmill import *\nprint(plot.__name__)\nclassify(None, [], [])")
    assert re.match(r"plot\n.*MissingExtraError: classify needs sklearn", said, re.DOTALL)


@pytest.mark.parametrize(
    ("habit", "error", "hint"),
    [
        (lambda vectors: vectors.wv, AttributeError, "leave out .wv"),
        (lambda vectors: vectors.key_to_index, AttributeError, r"vectors.find\(key\)"),
        (lambda vectors: vectors.index_to_key, AttributeError, "mean 'keys'"),
        (lambda vectors: vectors.vector_size, AttributeError, "mean 'dim'"),
        (lambda vectors: vectors.neighbors, AttributeError, "mean 'neighbours'"),
        (lambda vectors: vectors.most_similar("t0w0", topn=3), TypeError, "mean 'k'"),
        (lambda vectors: vectors.most_similar(positive=["t0w0"]), TypeError, "mean 'keys'"),
        (lambda vectors: vectors.most_similar("t0w0", negative=["t0w1"]), TypeError, "mean 'minus'"),
        (lambda vectors: vectors.save("v.bin", binary=True), TypeError, "goes by the file's name"),
        (lambda _: vecmill.train(["a b"], negative=3), SettingsError, "mean 'negatives'"),
        (lambda _: vecmill.train(sentences=[["a", "b"]]), SettingsError, "mean 'source'"),
        (lambda _: vecmill.Word2Vec, AttributeError, "mean 'train'"),
    ],
)
def test_a_habit_from_gensim_gets_a_hint(model, habit, error, hint):
    with pytest.raises(error, match=hint):
        habit(model)
