import shlex
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from vecmill.errors import MissingExtraError, require
from vecmill.extras import install_command

EXTRAS = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize("extra", ["plot", "sklearn", "torch", "nltk", "japanese"])
def test_the_command_installs_the_extras_own_libraries_into_this_python(extra):
    with pytest.raises(MissingExtraError) as raised:
        require("no_such_library", extra, "this")
    printed = str(raised.value).partition("Install it with: ")[2]
    assert shlex.split(printed) == [sys.executable, "-m", "pip", "install", *sorted(EXTRAS[extra])]
    assert "'" not in printed  # cmd.exe would pass it on


def test_an_environment_without_pip_gets_a_command_for_uv(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    monkeypatch.setattr(sys, "executable", "/my env/python")
    assert install_command("torch") == f'uv pip install --python "/my env/python" "{EXTRAS["torch"][0]}"'


@pytest.mark.parametrize(("python", "installer"), [((3, 13), 'pip install "gensim'), ((3, 14), "conda install")])
def test_gensim_comes_from_where_this_python_can_get_it(monkeypatch, python, installer):
    monkeypatch.setattr("vecmill.extras.sys", SimpleNamespace(**vars(sys) | {"version_info": python}))
    assert installer in install_command("gensim")
