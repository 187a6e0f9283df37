import os
import subprocess
import sys

import pytest

from vecmill.errors import InputError
from vecmill.files import check_output, files_in, replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, modes or signals")


def test_an_output_that_cannot_be_written_or_is_an_input_is_refused(tmp_path, write):
    text = write("text.txt", "a")
    with pytest.raises(InputError, match="does not exist"):
        check_output(tmp_path / "missing" / "m")
    with pytest.raises(InputError, match="also an input"):
        check_output(tmp_path / "." / "text.txt", [text])
    with pytest.raises(InputError, match="not a plain file"):
        check_output(tmp_path)


@posix_only
def test_replacing_keeps_links_and_modes(tmp_path, write):
    (target := write("target", "old")).chmod(0o640)
    (link := tmp_path / "link").symlink_to(target)
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_kill_keeps_the_old_file_and_the_next_write_clears_up(tmp_path, write):
    path = write("model", "old")
    code = "import os, sys, vecmill.files as f\nwith f.replacing(sys.argv[1]) as d: d.write_text('half'); os._exit(9)"
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert (path.read_text(), len(list(tmp_path.iterdir()))) == ("old", 3)
    with replacing(path) as draft:
        draft.write_text("new")
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_clears_up_by_who_holds_the_lock_and_not_by_process_id(tmp_path):
    """In a container the killed run had our own id, and a live run in another has an id that we cannot see."""
    path, pretend = tmp_path / "model", "import os, sys, vecmill.files as f\nos.getpid = lambda: int(sys.argv[2])\n"
    killed = pretend + "with f.replacing(sys.argv[1]): os._exit(9)"
    alive = pretend + "with f.replacing(sys.argv[1]) as d: print(flush=True); input(); d.write_text('theirs')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", alive, path, str(2**22 + 1)], **pipes) as other:
        other.stdout.readline()
        assert subprocess.run([sys.executable, "-c", killed, path, str(os.getpid())]).returncode == 9
        with replacing(path) as draft:
            draft.write_text("ours")
        other.communicate(b"\n")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("theirs", [path])


@posix_only
def test_the_content_is_synced_before_the_rename_and_the_folder_after(tmp_path, monkeypatch):
    path, synced = tmp_path / "model", []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, path.exists())))
    with replacing(path) as draft:
        draft.write_text("new")
    assert synced == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


@posix_only
def test_a_name_may_start_with_a_tilde(write, tmp_path, monkeypatch):
    path = write("~draft.txt", "")
    monkeypatch.chdir(tmp_path)
    assert files_in([path.name])[0].samefile(path)
    assert check_output(path.name).samefile(path)


def small_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))


@posix_only
@pytest.mark.parametrize("name", ["m.safetensors", "m.txt", "m.bin.gz", "m.parquet", "m.tsv", "m.html", "m.npy"])
def test_a_full_disk_keeps_the_old_file_and_leaves_nothing_behind(command, model_file, tmp_path, write, name):
    path = write(name, "old")
    verbs = {"m.html": ("plot", model_file, "-o", path), "m.npy": ("embed", model_file, __file__, "-o", path)}
    arguments = verbs.get(name, ("convert", model_file, path))
    process = command.start(*arguments, "--force", preexec_fn=small_disk)
    message = process.communicate()[1]
    assert (process.returncode, message.count("\n")) == (1, 1)
    assert f"cannot write {path}" in message
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@posix_only
@pytest.mark.usefixtures("model")  # so that nothing is left to compile
def test_a_full_disk_under_the_spool_names_tmpdir(command, planted, tmp_path):
    process = command.start("train", planted.write(tmp_path / "t.txt"), "-o", tmp_path / "m", preexec_fn=small_disk)
    message = process.communicate()[1]
    assert (process.returncode, message.count("\n")) == (1, 1)
    assert "TMPDIR" in message
