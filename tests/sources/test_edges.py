import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import vecmill
from vecmill.corpus.edges import ends_of, read_edges, split
from vecmill.errors import InputError, SettingsError, VecmillWarning
from vecmill.tables import edge_lists
from vecmill.training.request import Request

PLAIN = {("1", "2"): 1, ("2", "3"): 1, ("3", "4"): 1}
WEIGHTED = {("1", "2"): 0.25, ("2", "3"): 1, ("3", "4"): 0.5}
NAMED = {("Ann Lee", "Bo"): 1, ("Bo", "Cy"): 1}


def edges_in(data, **options):
    return read_edges(Request.of(vecmill.Graph(data), options).source)


def read(data, **options):
    edges = edges_in(data, **options)
    pairs = [(edges.keys[source], edges.keys[target]) for source, target in zip(*ends_of(edges.codes), strict=True)]
    return dict(zip(pairs, [1] * len(pairs) if edges.weights is None else edges.weights, strict=True))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("source,target\n1,2\n2,3\n3,4\n", PLAIN),
        ("1,2\n2,3\n\n3,4", PLAIN),
        ("1 2\r\n2 3\r\n3 4\r\n", PLAIN),
        ("1 2\r2 3\r3 4\r", PLAIN),
        ("  1   2\n  2\t3 \n  3   4\n", PLAIN),
        ("# Directed graph, with a title\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n#9\t9\n3\t4\n", PLAIN),
        ("% sym unweighted\n%3 4 4\n1 2\n2 3\n3 4\n", PLAIN),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n% by hand\n4 4 3\n2 1\n3 2\n4 3\n", PLAIN),
        ("1 2 {}\n2 3 {}\n3 4 {}\n", PLAIN),
        ("Who knows whom\n\nPerson;Friend\n1;2\n;\n2;3\n3;4\n", PLAIN),
        ("My graph\nleft right\n1 2\n2 3\n3 4\n", PLAIN),
        ("sep=;\nFROM;TO;\n1;2;\n2;3;\n3;4;\n", PLAIN),
        (",0,1\n0,1,2\n1,2,3\n2,3,4\n", PLAIN),
        (",citing,cited\n0,1.0,2\n1,2.0,3\n2,3.0,4\n", PLAIN),
        ("id,src,dst,year\n7,1,2,1999\n8,2,3,2005\n9,3,4,2011\n", PLAIN),
        ("1 2 1082040961\n2 3 1082155839\n3 4 1082414391\n", PLAIN),
        ("source,target\n1,2\nsource,target\n2,3\n3,4\n", PLAIN),
        ("1 2\n2 1\n2 3\n3 2\n3 4\n4 3\n4 4\n", PLAIN),
        ("1 2 0.5\n2 3 2\n3 4 1e0\n", WEIGHTED),
        ("1\t2 0.5\n2\t3 2\n3\t4 1\n", WEIGHTED),
        ("1 2 1 1082040961\n2 3 4 1082155839\n3 4 2 1082414391\n", WEIGHTED),
        ("1 2 {'weight': 1}\n2 3 {'colour': 'red', 'weight': 4.0}\n3 4 {'weight': np.float64(2.0)}\n", WEIGHTED),
        ("Source;Target;Type;Weight\n1;2;Undirected;0,5\n2;3;Undirected;2\n3;4;Undirected;1\n", WEIGHTED),
        ("weight,to,from\n1,2,1\n4,3,2\n2,4,3\n0,4,1\n", WEIGHTED),
        ("protein1 protein2 combined_score\n1 2 200\n2 3 800\n3 4 400\n", WEIGHTED),
        ("1,2\n2,3\n3,2\n2,3\n2,3\n3,4\n4,3\n", WEIGHTED),
        ("Ann Lee,Bo\nBo,Cy\n", NAMED),
        ("Ann Lee\tBo\nBo\tCy\n", NAMED),
        ("Ann\tRoom 1\nBo\tRoom 2\n", {("Ann", "Room 1"): 1, ("Bo", "Room 2"): 1}),
        ("Node 1, Node 2\nAnn Lee, Bo\nBo, Cy\n", NAMED),
        ('"from" "to"\n"1" "Ann Lee" "Bo"\n"2" "Bo" "Cy"\n', NAMED),
        ("head,relation,tail\nAnn Lee,knows,Bo\nBo,likes,Cy\n", NAMED),
        ("u v\nv w\n", {("u", "v"): 1, ("v", "w"): 1}),
        ("node1 node2\nnode3 node4\n", {("node1", "node2"): 1, ("node3", "node4"): 1}),
        ("a b\nc d\n", {("a", "b"): 1, ("c", "d"): 1}),
        ("007 7\n7 1.10\nNA na\n", {("007", "7"): 1, ("1.10", "7"): 1, ("NA", "na"): 1}),
        ("# tags\n#ai #ml\n#ml #go\n", {("#ai", "#ml"): 1, ("#go", "#ml"): 1}),
        ("#ai,ann\n#ml,ann\n", {("#ai", "ann"): 1, ("#ml", "ann"): 1}),
        ("sp|A\tsp|B\nsp|B\tsp|C\n", {("sp|A", "sp|B"): 1, ("sp|B", "sp|C"): 1}),
    ],
)
@pytest.mark.parametrize("name", ["edges.csv", "edges.txt"])
def test_edge_lists_as_people_have_them(write, name, content, expected):
    assert read(write(name, content)) == expected


def test_a_file_is_the_same_in_any_blocks_compression_and_encoding(write, monkeypatch):
    monkeypatch.setattr(edge_lists, "BLOCK_BYTES", 3)
    assert read(write("e.gz", gzip.compress("# a b\r\n1 2\r\n% c\r\n2  3\r\n3 4".encode("utf-16")))) == PLAIN
    assert read([write("a", "1 2\n2 3\n"), write("b.csv", "from,to\n3,4\n")]) == PLAIN


def test_a_header_of_unusual_names_is_known_by_the_ids_below_or_else_doubted(write):
    assert len(read(write("e.csv", "bait,prey\n" + "".join(f"P{k},P{k + 1}\n" for k in range(50))))) == 50
    names = write(
        "e.csv", "follower,followee\n" + "".join(f"ann,{letter}\n" for letter in "abcdefghijklmnopqrstuvwxyz")
    )
    with pytest.warns(VecmillWarning, match="follower, followee come nowhere else"):
        assert len(read(names)) == 27
    assert len(read(names, source_column="follower", target_column="followee")) == 26


def test_columns_are_named_or_counted(write):
    calls = write("calls.csv", "minutes,callee,caller\n1,2,1\n4,3,2\n2,4,3\n")
    ends = {"source_column": "Caller", "target_column": "callee", "directed": True}
    assert read(calls, weight_column="minutes", **ends) == WEIGHTED
    assert read(calls, weight_column="none", **ends) == PLAIN
    with pytest.warns(VecmillWarning, match="unweighted.*minutes"):
        assert read(calls, **ends) == PLAIN
    assert read(write("e.sif", "1 pp 2\n2 pd 3\n3 pp 4\n"), source_column=1, target_column=3) == PLAIN


def test_graphs_in_memory_are_the_same_graph(tmp_path):
    rows = [(1, 2, 0.5), (2, 3, 2), (3, 4, 1)]
    frame = pd.DataFrame(rows, columns=["u", "v", "weight"])
    frame.to_parquet(tmp_path / "e.parquet")
    graph = nx.from_pandas_edgelist(frame, "u", "v", "weight")
    matrix = scipy.sparse.coo_array((frame.weight, (frame.u, frame.v)), shape=(5, 5))
    forms = [rows, iter(rows), np.array(rows), frame, pd.DataFrame(rows), pa.table(frame), frame.to_dict("records")]
    for data in [*forms, tmp_path / "e.parquet", graph, nx.MultiGraph(graph), matrix, (matrix + matrix.T).tocsr()]:
        assert read(data) == WEIGHTED
    assert edges_in(matrix).keys == list("01234")


def test_a_networkx_graph_says_whether_it_is_directed():
    arrow = nx.DiGraph([(2, 1)])
    assert (read(arrow), read(arrow, directed=False)) == ({("2", "1"): 1}, {("1", "2"): 1})
    assert vecmill.train(arrow, dim=16, walks=1).run.settings["directed"] is True


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("a b 1\nb c -2\n", "", 'row 2 of the data in e ("b", "c", "-2") needs a weight of 0 or more'),
        ("source,target,weight\na,b,1\nb,c,\n", "", "row 2 "),
        ("a b 1\nb c nan\nc d 2\n", "", "row 2 "),
        ("a b 1\nb c 1e999\n", "", "row 2 "),
        ("# graph\na b 1\nb c\nc d 2\n", "", "line 3 of e has 2 cells where the others have 3"),
        ("a b\nb c 1\nc d 2\n", "", "line 1 "),
        ("a b 1\nb c\nc d\n", "", "line 1 "),
        ("a b\nc\nc d\n", "", "line 2 "),
        ("1\n1 2\n2 3\n", "", "line 1 "),
        ("source,target\na,b\nb,\n", "", 'row 2 of the data in e ("b", "") has only one node'),
        ("1,2\n2,NA\n", "", '"NA" in the place of a node'),
        ("a\nb\n", "", "only one node"),
        ("", "", "no rows"),
        ("# only this\n", "", "no rows"),
        ("source,target\n", "", "no edges"),
        ("a a\nb b\n", "", "no edges"),
        ("a pp b\nb pd c\n", "", "--source-column"),
        ("a b\n", "--weight-column w", 'no column "w"'),
        ("a b\n", "--p 0", "--p must be"),
        ("a b\n", "--q 0", "--q must be"),
        ("a b\n", "--hold-out 10", "such as 0.1"),
        ("a b\nb c\n", "--hold-out 0.5", "each node is to keep one"),
        ("a b\n", "--group-by 1", "--group-by does not go with --graph"),
        ("a b\n", "--phrases", "a graph has none"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_row_or_the_option(
    command, write, tmp_path, monkeypatch, content, flags, message
):
    monkeypatch.chdir(tmp_path)
    write("e", content)
    assert message in command.error("train", "e", "--graph", "-o", "m", *flags.split())
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([(1, 2), (3,)], "edge 2 has 1 value"),
        (["ab", "bc"], "edge 1 has 1 value"),
        (np.zeros((2, 9)), "edge 1 has 9 values"),
        ([(1, 2), (2, None)], "row 2 .* only one node"),
        (scipy.sparse.eye(2, 3), "square"),
        (-scipy.sparse.eye(3, k=1), "row 1 .* weight"),
        (nx.Graph([(1, "1")]), "spelled alike"),
        (nx.empty_graph(3), "no edges"),
        ([], "no edges"),
    ],
)
def test_bad_graphs_in_memory_are_named(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize("option", ["q", "walks", "directed"])
def test_a_graphs_option_is_refused_for_text(option):
    with pytest.raises(SettingsError, match="needs `graph`"):
        vecmill.train(["a b"], **{option: True if option == "directed" else 2})


def test_events_are_held_out_whole():
    with pytest.raises(SettingsError, match="whole number of events"):
        vecmill.train([{"user": 1, "item": 2}], group_by="user", hold_out=0.5)


def test_a_held_out_link_is_gone_both_ways_and_every_node_keeps_one():
    graph = nx.barabasi_albert_graph(200, 2, seed=0)
    edges = edges_in(graph.to_directed())
    kept, held_out, _ = split(edges, 0.3, seed=0)
    assert len(held_out) == round(0.3 * len(graph.edges)) == (len(edges.codes) - len(kept.codes)) / 2
    assert not set(held_out) & set(kept.links())
    assert len(set(ends_of(kept.codes)[0])) == 200
