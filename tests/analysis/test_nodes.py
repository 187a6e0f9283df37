import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from sklearn.metrics import roc_auc_score

import vecmill
from vecmill.analysis.links import _area_under_curve
from vecmill.analysis.node_labels import read_node_labels
from vecmill.corpus.adjacency import adjacency_of, count_common_neighbours
from vecmill.corpus.edges import read_edges
from vecmill.training.request import Request

GRAPH = nx.planted_partition_graph(4, 40, 0.2, 0.005, seed=0)
TEAMS = {node: f"team {node // 40}" for node in GRAPH}


@pytest.fixture(scope="module")
def nodes():
    return vecmill.train(vecmill.Graph(GRAPH, hold_out=0.2, walks=20), dim=16)


@pytest.fixture
def files(nodes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nodes.save("nodes")
    nx.to_pandas_edgelist(GRAPH).sample(frac=1, random_state=0).to_csv("edges.csv", index=False)
    pd.DataFrame(TEAMS.items(), columns=["node", "team"]).to_csv("labels.csv", index=False)


def test_labels_and_links_are_told_apart_and_scored_beside_baselines(command, nodes, files):
    labels, links = command.json("evaluate", "nodes", "labels.csv", "edges.csv")
    assert (labels["kind"], labels["covered"], links["kind"]) == ("labels", 160, "links")
    assert labels["methods"]["model"]["macro_f1"] > 95 > 30 > labels["methods"]["most frequent labels"]["micro_f1"]
    assert links["total"] == round(0.2 * len(GRAPH.edges))
    assert 92 > links["score"] > links["methods"]["common neighbours"]["auc"] > 55
    assert vecmill.evaluate(nodes, GRAPH).methods == links["methods"]
    assert vecmill.evaluate(nodes, TEAMS).methods == labels["methods"]
    assert re.search(
        r"micro F1.*AUC.*common neighbours", command("evaluate", "nodes", "labels.csv", "edges.csv").stdout, re.S
    )


def test_vectors_from_elsewhere_are_scored_too_and_a_winning_baseline_is_shown(command, nodes, files, write):
    vecmill.Vectors(nodes.keys, np.random.default_rng(0).normal(size=(160, 60))).save("noise.txt")
    write("skewed.csv", "id,kind\n" + "".join(f"{node},{node % 4 == 0}\n" for node in GRAPH))
    assert "most frequent labels beats" in command("evaluate", "noise.txt", "skewed.csv", "--label", "kind").stderr


def test_links_that_the_model_saw_are_never_scored(command, files):
    command("train", "edges.csv", "--graph", "-o", "whole", "--dim", 16, "--walks", 2)
    assert "--hold-out 0.1" in command.error("evaluate", "whole", "edges.csv")
    pd.read_csv("edges.csv")[1:].to_csv("fewer.csv", index=False)
    assert "not the graph that the model was trained on" in command.error("evaluate", "nodes", "fewer.csv")


def test_the_area_and_the_common_neighbours_are_those_of_other_libraries():
    scores = np.random.default_rng(0).integers(5, size=100)
    assert _area_under_curve(scores[:30], scores[30:])["auc"] == pytest.approx(
        100 * roc_auc_score(np.arange(100) < 30, scores)
    )
    edges = read_edges(Request.of(GRAPH, {}).source)
    firsts, seconds = np.random.default_rng(0).permutation(160).astype(np.int32).reshape(2, 80)
    counts = np.empty(80, np.int64)
    count_common_neighbours(adjacency_of(edges), firsts, seconds, counts)
    names = np.array(edges.keys, int)
    assert counts.tolist() == [
        len(nx.common_neighbors(GRAPH, *pair)) for pair in zip(names[firsts], names[seconds], strict=True)
    ]


@pytest.mark.parametrize(
    "content",
    [
        "node,label\n5,Red\n5,blue\n9,red\n999,red\n7,\n",
        "# teams\n5 Red\n5 blue\n9 RED\n999 red\n",
        ",Class,age,Id\n0,Red,31,5.0\n1,blue,31,5.0\n2,red,40,9.0\n3,red,7,999.0\n",
    ],
)
def test_tables_of_labels_as_people_have_them(nodes, write, content):
    assert read_node_labels(write("labels.csv", content), nodes)[1:] == ({"5": ["Red", "blue"], "9": ["Red"]}, 3)


def test_a_numbered_label_after_a_tab_stays_whole(nodes, write):
    table = write("labels.tsv", "5\tCluster 1\n9\tCluster 2\n")
    assert read_node_labels(table, nodes).of_key == {"5": ["Cluster 1"], "9": ["Cluster 2"]}


def test_a_picture_has_a_colour_and_a_line_in_its_legend_for_each_label(nodes):
    labels = {node: team.replace("team 3", "$^$") for node, team in TEAMS.items() if node}
    figure = vecmill.plot(nodes, colour_by=labels)
    figure.canvas.draw()
    (axes,) = figure.axes
    legend = axes.get_legend()
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    name_of_colour = {to_hex(dot.get_facecolor()[0]): text.get_text() for text, dot in entries}
    drawn = [name_of_colour[to_hex(colour)] for colour in axes.collections[0].get_facecolors()]
    assert drawn == [labels.get(int(key), "no label") for key in nodes]


@pytest.mark.parametrize("flag", ["--colour-by", "--labels"])
def test_a_page_is_coloured_by_labels(command, files, tmp_path, page_data, flag):
    command("plot", "nodes", "-o", "map.html", flag, "labels.csv", "--count", 30)
    data = page_data((tmp_path / "map.html").read_text("utf-8"))
    assert [data["groups"][group]["name"] for group in data["groupOf"]] == [TEAMS[int(key)] for key in data["keys"]]


@pytest.mark.parametrize(
    "verb",
    ["info nodes", "similar nodes 5", "similar nodes --all -o out.csv", "convert nodes out.txt", "compare nodes nodes",
     "recommend nodes --history 5 6", "embed nodes paths.txt -o out.npy"],
)  # fmt: skip
def test_the_other_verbs_take_nodes_without_a_warning(command, files, write, verb):
    write("paths.txt", "5 6 7\n")
    assert "warning" not in command(*verb.split()).stderr
