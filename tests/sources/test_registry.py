"""A source that the package has never heard of needs only its class and its place in the list."""

from typing import ClassVar

import pytest

import vecmill
from vecmill.errors import InputError, SettingsError
from vecmill.sources import registry
from vecmill.sources.source import Source
from vecmill.sources.token_lists import token_blocks


class Playlists(Source):
    kind = "song"
    defaults: ClassVar = {"min_count": 1, "window": 2, "dim": 16}
    is_ordered = False

    @staticmethod
    def fits(location, reading):
        return any(path.suffix == ".m3u" for path in location.paths)

    def blocks(self, seed):
        return token_blocks(path.read_text().splitlines() for path in self.location.paths)


@pytest.fixture
def playlists(write, monkeypatch):
    monkeypatch.setattr(registry, "SOURCES", [Playlists, *registry.SOURCES])
    write("lists/a.m3u", "Let It Be\nHelp!\n")
    return write("lists/b.m3u", "Help!\nYesterday\n").parent


def test_it_trains_by_its_own_defaults_unless_others_are_given(playlists, command, tmp_path):
    report = command.json("train", playlists, "-o", tmp_path / "m", "--window", 3)
    assert [report["settings"][name] for name in ("min_count", "window", "dim")] == [1, 3, 16]
    vectors = vecmill.load(tmp_path / "m")
    assert vectors.keys == ["Help!", "Let It Be", "Yesterday"]
    assert vectors.embed(playlists)[0] == pytest.approx(vectors[["Let It Be", "Help!"]].mean(0))


def test_what_it_says_of_itself_is_heeded(playlists):
    with pytest.raises(InputError, match="no song in the corpus occurs 5 times"):
        vecmill.train(playlists, min_count=5)
    with pytest.raises(SettingsError, match="unordered"):
        vecmill.train(playlists, phrases=True)


def test_a_run_resumes_with_the_defaults_that_its_source_had(playlists, tmp_path, monkeypatch):
    def stop(progress):
        if progress.stage == "training":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vecmill.train(playlists, output=tmp_path / "m", checkpoint_every=0, on_progress=stop)
    monkeypatch.setattr(Playlists, "defaults", {"min_count": 2})  # as a later release might choose
    with pytest.raises(SettingsError, match="with `min_count=1`, and this run has `min_count=5`"):
        vecmill.train(playlists, output=tmp_path / "m", resume=True, min_count=5)
    resumed = vecmill.train(playlists, output=tmp_path / "m", resume=True, window=2)
    assert resumed.matrix.shape == (3, 16)
