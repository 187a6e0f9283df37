import subprocess
import sys

import numpy as np
import pyarrow.parquet
import pytest

import vecmill


def test_train_reports_what_it_chose_and_reads_standard_input(command, planted, tmp_path):
    report = command.json(
        "train", planted.write(tmp_path / "t.txt"), "-o", tmp_path / "m", "--dim", 16, "--subsample", 0
    )
    assert (report["tokens"], report["vocabulary"], len(report["loss"])) == (36_000, 80, report["epochs"])
    assert (set(report["seconds"]), report["settings"]["subsample"]) == (
        {"read", "prepare", "train", "finish", "total"},
        0,
    )
    result = command("train", "-", "-o", tmp_path / "m.txt", "--dim", 16, input="\n".join(planted.lines()))
    assert result.stdout == ""
    assert f"--epochs {report['epochs']} --learning-rate 0.075" in result.stderr
    assert planted.purity(vecmill.load(tmp_path / "m.txt")) == 1


def test_train_refuses_a_bad_output_before_reading(command, write, tmp_path):
    empty = write("in/empty.txt", "")
    assert "does not exist" in command.error("train", empty, "-o", tmp_path / "missing/m")
    assert "also an input" in command.error("train", empty.parent, "-o", empty)
    assert "--dim must be" in command.error("train", empty, "-o", tmp_path / "m", "--dim", 0)


def test_similar_answers_arguments_and_the_prompt_alike(command, model, model_file):
    expected = model.most_similar(["t0w0", "t1w0"], 3, minus="t1w1")
    assert command.json("similar", model_file, "T0W0", "t1w0", "--minus", "t1w1", "-k", 3) == [
        each._asdict() | {"count": model.counts[model.find(each.key)]} for each in expected
    ]
    assert command("similar", model_file, "-k", 3, input="t0w0 - t1w1 + t1w0\n").stdout.split()[1::5] == [
        key for key, _ in expected
    ]
    assert "Did you mean" in command.error("similar", model_file, "t0w00")


def test_keys_cannot_steer_the_terminal(command, tmp_path):
    vecmill.Vectors(["a", "\x1b[2J[red]"], [[1], [1]]).save(tmp_path / "m")
    assert command("similar", tmp_path / "m", "a").stdout == "1.000  \\x1b[2J[red]\n"


def test_items_from_events_to_titles(command, write, tmp_path):
    rows = "".join(
        f"{user},{user % 9 * 10 + (user + 3 * time) % 10},{time}\n" for user in range(300) for time in range(8)
    )
    events, model = write("events.csv", "user,item,time\n" + rows), tmp_path / "m"
    titles = write(
        "titles.csv", "id,title\n" + "".join(f"{item},Film {item} (genre {item // 10})\n" for item in range(90))
    )
    command("train", events, "-o", model, "--group-by", "user", "--order-by", "time", "--hold-out", 1, "--dim", 16)
    assert command("similar", model, "film 42", "--labels", titles, "-k", 5).stdout.count("(genre 4)") == 5
    assert command.json("evaluate", model, events)["hit_rate"] == 1


def test_every_verb_that_reads_text_takes_an_encoding(command, write, tmp_path):
    def russian(name, text):
        return write(name, text.encode("cp1251"))

    rows = "".join(f"{user},товар{user % 9}{(user + 3 * time) % 10}\n" for user in range(300) for time in range(8))
    events, model = russian("events.csv", "user,item\n" + rows), tmp_path / "m"
    titles = russian("titles.csv", "id,title\n" + "".join(f"товар{k:02},Свежий хлеб {k}\n" for k in range(90)))
    pairs = russian("pairs.txt", "товар10 товар11 9\nтовар20 товар21 9\nтовар10 товар50 1\nтовар20 товар70 1\n")
    command("train", events, "-o", model, "--group-by", "user", "--hold-out", 1, "--dim", 16, "--encoding", "cp1251")
    command("convert", model, bare := tmp_path / "m.txt")
    for arguments, written, expected in [
        (["evaluate", model, events], None, "300 of 300"),
        (["evaluate", bare, pairs], None, "4 of 4"),
        (["similar", model, "товар10", "--labels", titles], None, "Свежий хлеб 11"),
        (["compare", model, model, "--labels", titles], None, "Свежий хлеб"),
        (["plot", model, "-o", tmp_path / "map.svg", "--labels", titles], "map.svg", "Свежий хлеб"),
        (["convert", model, tmp_path / "v.tsv", "--labels", titles], "v.metadata.tsv", "Свежий хлеб 11"),
    ]:
        assert "is not known" in command.error(*arguments, "--encoding", "russian")
        shown = command(*arguments, "--encoding", "cp1251").stdout
        assert expected in ((tmp_path / written).read_text("utf-8") if written else shown)


@pytest.mark.parametrize("name", ["out.npy", "out.parquet"])
def test_embed_writes_a_row_for_each_text(command, model, model_file, write, tmp_path, name):
    result = command(
        "embed", model_file, write("t.csv", "id,text\n1,t0w0 t1w1\n2,\n3,t2w2\n"), "-o", path := tmp_path / name
    )
    written = np.load(path) if name.endswith("npy") else pyarrow.parquet.read_table(path)["vector"].to_pylist()
    assert np.array_equal(written, model.embed(["t0w0 t1w1", "", "t2w2"]))
    assert "1 of them are zeros" in result.stderr


def test_the_other_verbs_take_any_vector_format(command, model_file, planted, write, tmp_path):
    command("convert", model_file, converted := tmp_path / "v.bin")
    assert "also an input" in command.error("convert", converted, converted)
    assert command.json("info", converted) == {"vocabulary": 80, "dim": 16, "warnings": []}
    assert "36,000" in command("info", model_file).stdout
    assert (
        "3 of 4 (75%)"
        in command("evaluate", converted, write("s.txt", "t0w0 t0w1 9\nt0w0 t1w1 2\nt0w0 t2w1 1\nx y 0")).stdout
    )
    assert [shift["significant"] for shift in command.json("compare", model_file, converted, "-k", 2)] == [False, False]
    table = write("t.csv", "kind,text\n" + "".join(f"{line[:2]},{line}\n" for line in planted.lines(100)))
    assert (
        command.json("classify", converted, "--train", table, "--test", table, "--label", "kind")["vectors"]["accuracy"]
        == 1
    )
    assert ".html, .png" in command.error("plot", converted, "-o", tmp_path / "map.doc")


def test_the_projectors_second_file_does_not_overwrite_the_labels(command, model_file, write, tmp_path):
    labels = write("v.metadata.tsv", "id\ttitle\nt0w0\tHeat\n")
    assert "also an input" in command.error("convert", model_file, tmp_path / "v.tsv", "--labels", labels)


def test_the_demo_shows_neighbours_that_make_sense(command):
    lines = dict(line.split(maxsplit=1) for line in command("demo").stdout.splitlines() if line)
    assert {"year", "day"} & set(lines["month"].split(", "))
    assert "false" in lines["true"]


def test_a_closed_pipe_ends_quietly(command, model_file):
    process = command.start("similar", model_file, "t0w0")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize(
    ("verb", "unwanted"),
    [("similar", "numba torch pyarrow"), ("info", "numba torch"), ("train", "torch pyarrow duckdb sklearn")],
)
def test_a_verb_imports_only_what_it_needs(model_file, planted, tmp_path, verb, unwanted):
    training = [planted.write(tmp_path / "t.txt"), "-o", tmp_path / "m", "--dim", "16"]
    arguments = {"similar": [model_file, "T0W0"], "info": [model_file], "train": training}[verb]
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "vecmill", verb, *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, imported & {"numpy", *unwanted.split()}) == (0, {"numpy"})


@pytest.mark.parametrize(("epochs", "wording"), [(1, "the loss was "), (2, "the loss went from ")])
def test_the_summary_shows_a_change_of_loss_only_between_epochs(command, planted, tmp_path, epochs, wording):
    corpus = planted.write(tmp_path / "corpus.txt")
    assert wording in command("train", corpus, "-o", tmp_path / "model", "--epochs", epochs).stderr


def test_similar_says_which_title_it_took(command, write, tmp_path):
    vecmill.Vectors([300, 7, 8], [[1, 0], [1, 1], [0, 1]]).save(model := tmp_path / "films")
    titles = write("films.csv", 'id,title\n300,Quiz Show (1994)\n7,300 (2007)\n8,"Matrix, The (1999)"\n')
    result = command("similar", model, "300", "the matrix", "--labels", titles)
    assert result.stderr.splitlines() == [
        'Taking "300" for the key 300, "Quiz Show (1994)".',
        'For "300 (2007)", give its key 7.',
        'Taking "the matrix" for the key 8, "Matrix, The (1999)".',
    ]
    assert result.stdout.split(maxsplit=1)[1] == "7  300 (2007)\n"
