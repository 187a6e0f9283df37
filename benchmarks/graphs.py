"""Node vectors beside other node2vec packages, and on a large graph.

EDGES is a table with the columns source and target, and maybe weight. LABELS has the columns node and label.
"""

import statistics
import sys

import numpy as np
import pandas as pd
from common import CORES, main, report, run, train

import vecmill

WALKS, LENGTH, WINDOW, DIM = 10, 80, 10, 128
# Each has its imports, and then goes from the file to `keys` and `matrix`.
PROGRAMS = {
    "vecmill": (
        "import vecmill, vecmill.training.train, vecmill.sources.edge_columns",
        """
graph = vecmill.Graph("edges.tsv", p={p}, q={q}, walks={walks}, walk_length={length})
vectors = vecmill.train(graph, dim={dim}, window={window}, threads={cores})
keys, matrix = vectors.keys, vectors.matrix""",
    ),
    "PecanPy": (
        "from pecanpy import pecanpy",
        """
mode = pecanpy.FirstOrderUnweighted if {p} == {q} == 1 and not {weighted} else pecanpy.SparseOTF
graph = mode(p={p}, q={q}, workers={cores}, verbose=False)
graph.read_edg("edges.tsv", weighted={weighted}, directed=False)
keys, matrix = graph.nodes, graph.embed(dim={dim}, num_walks={walks}, walk_length={length}, window_size={window})""",
    ),
    "fastnode2vec": (
        "from fastnode2vec import Graph, Node2Vec",
        """
rows = [line.split() for line in open("edges.tsv")]
graph = Graph([(a, b, *map(float, weight)) for a, b, *weight in rows], False, {weighted}, verbose=False)
model = Node2Vec(graph, dim={dim}, walk_length={length}, window={window}, p={p}, q={q}, workers={cores},
    use_skipgram=True)
model.train(epochs={walks}, verbose=False)
keys, matrix = model.wv.index_to_key, model.wv.vectors""",
    ),
    "GRAPE": (
        "from ensmallen import Graph, models",
        """
graph = Graph.from_csv(edge_path="edges.tsv", edge_list_header=False, sources_column_number=0, directed=False,
    destinations_column_number=1, weights_column_number=2 if {weighted} else None, verbose=False)
model = models.SkipGram(embedding_size={dim}, epochs=1, iterations={walks}, walk_length={length}, window_size={window},
    return_weight=1 / {p}, explore_weight=1 / {q}, number_of_negative_samples=5, verbose=False)
keys, matrix = graph.get_node_names(), model.fit_transform(graph)[0]""",
    ),
}
TIMED = """
import time, numpy
{imports}
started = time.perf_counter()
{program}
print(time.perf_counter() - started)
numpy.savez("nodes.npz", keys=list(keys), matrix=matrix)
"""


def peers(edges, labels, p=1.0, q=1.0, python=sys.executable, names="PecanPy,fastnode2vec,GRAPE"):
    """From the file to vectors, at 10 walks of 80. `python` has the peers installed; PecanPy needs NumPy 1."""
    table = pd.read_csv(edges, dtype=str)
    table.to_csv("edges.tsv", sep="\t", header=False, index=False)
    settings = {"walks": WALKS, "length": LENGTH, "window": WINDOW, "dim": DIM, "cores": CORES, "p": p, "q": q}

    def measure(name, python):
        imports, program = PROGRAMS[name]
        ran = run(
            python, "-c", TIMED.format(imports=imports, program=program.format(weighted="weight" in table, **settings))
        )
        with np.load("nodes.npz") as saved:
            score = vecmill.evaluate(
                vecmill.Vectors(saved["keys"].tolist(), saved["matrix"]), labels, label="label"
            ).score
        return float(ran.output.split()[-1]), ran.seconds, score

    ours, whole, score = sorted(measure("vecmill", sys.executable) for _ in range(3))[1]
    report("vecmill", ours, note=f"whole process {whole:.2f} s; micro F1 {score:.1f}")
    for name in names.split(","):
        peer, peer_whole, score = measure(name, python)
        report("vecmill", ours, name, peer, f"whole process {peer_whole / whole:.1f} times; its micro F1 {score:.1f}")


def quality(edges, labels, seeds=3, dim=DIM):
    """Micro F1 on labels, and with a tenth of the links held out their AUC, with default settings."""
    runs = [vecmill.train(vecmill.Graph(edges), dim=dim, seed=seed) for seed in range(seeds)]
    scores = [vecmill.evaluate(vectors, labels).score for vectors in runs]
    print(f"micro F1 {statistics.mean(scores):.1f} ({min(scores):.1f} to {max(scores):.1f})")
    links = vecmill.evaluate(vecmill.train(vecmill.Graph(edges, hold_out=0.1), dim=dim), edges)
    print("AUC:", "; ".join(f"{name} {figures['auc']:.1f}" for name, figures in links.methods.items()))


def large(nodes=1_000_000, q=1.0):
    """Ten edges a node, mostly within communities of 100, and five hubs that each reach a tenth of all nodes."""
    random = np.random.default_rng(0)
    sources = random.integers(nodes, size=10 * nodes)
    near = sources // 100 * 100 + random.integers(100, size=len(sources))
    targets = np.where(random.random(len(sources)) < 0.8, near, random.integers(nodes, size=len(sources)))
    sources[: nodes // 2], targets[: nodes // 2] = np.arange(nodes // 2) % 5, random.permutation(nodes)[: nodes // 2]
    pd.DataFrame({"source": sources, "target": targets}).to_csv("edges.csv", index=False)
    for walks in (1, 4):
        ran, result = train("edges.csv", "--graph", "--dim", DIM, "--walks", walks, "--p", q, "--q", q)
        beyond = ran.megabytes - 2 * 4 * DIM * result["vocabulary"] / 1e6
        stages = ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in result["seconds"].items())
        report(f"{walks} walks", ran.seconds, note=f"{stages}; {beyond:.0f} MB beyond the matrices")


if __name__ == "__main__":
    main(__doc__, peers, quality, large)
