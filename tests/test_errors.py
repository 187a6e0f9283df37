import ast
import re
from pathlib import Path

import pytest

import vecmill
from vecmill.errors import InputError, VecmillWarning

PACKAGE = Path(vecmill.__file__).parent


def test_an_option_is_named_as_each_interface_takes_it(command, write, tmp_path):
    text = write("`dim` --seed.txt", "a b")
    message = command.error("train", text, "-o", tmp_path / "m")
    assert text.name in message
    assert "Try --min-count 1, or" in message
    with pytest.raises(InputError, match="Try `min_count=1`, or") as caught:
        vecmill.train(text)
    assert text.name in str(caught.value)


def test_no_message_of_the_library_has_a_flag_written_into_it():
    found = []
    for path in PACKAGE.rglob("*.py"):
        if path.parent.name == "cli" or path.stem in ("errors", "extras", "datasets"):  # datasets has only a verb
            continue
        module = ast.parse(path.read_text("utf-8"))
        texts = [node.value for node in ast.walk(module) if isinstance(node, ast.Constant)]
        found += [text for text in texts if isinstance(text, str) and re.search(r"(?<!\S)--[a-z]", text)]
        constants = [ast.unparse(node) for node in module.body if isinstance(node, ast.Assign)]
        found += [code for code in constants if re.search(r"\bspelled\(", code)]  # before the interface is known
    assert found == []


def test_a_warning_points_at_the_callers_line(write):
    with pytest.warns(VecmillWarning, match="repeats") as caught:
        vecmill.load(write("v.txt", "a 1 2\na 3 4\n"))
    assert caught[0].filename == __file__
