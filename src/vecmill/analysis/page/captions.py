"""What a page says of its map, in words."""

from vecmill.analysis.layout import Layout
from vecmill.errors import plural
from vecmill.vectors.vectors import Vectors

_LONGEST_NAME = 40  # of a cluster; longer titles make do with two
_NEARNESS = {
    "word": "Words that lie close together are used in similar contexts",
    "item": "Items that lie close together are chosen along with the same others",
    "node": "Nodes that lie close together have similar surroundings in the graph",
    "key": "Keys that lie close together have similar vectors",
}


def captions_of(vectors: Vectors, layout: Layout, laid_out: int) -> dict[str, str]:
    """`layout` has all the keys that the page holds, of which the first were laid out."""
    noun = _noun(vectors)
    left_out = len(vectors) - int((vectors.rows_of(layout.keys) >= 0).sum())
    where = f"among the {plural(len(layout.keys), noun)} on this page" if left_out else "in the model"
    return {
        "noun": noun,
        "scope": _scope(noun, len(vectors), layout, laid_out, left_out),
        "absent": f"is not {where}",
        "nearness": f"{_NEARNESS[noun]}; long distances on the map mean little.",
        "colour": _colour(noun, layout),
        "numbers": _numbers(noun, vectors, left_out),
        "model": repr(vectors).removeprefix("<Vectors: ").removesuffix(">"),
    }


def group_names(vectors: Vectors, layout: Layout) -> list[str]:
    if layout.legend:
        return list(layout.legend)
    names = [[vectors.labels.get(layout.keys[key], layout.keys[key]) for key in keys] for keys in layout.typical]
    if layout.chosen:
        return [f"near {name[0]}" if name else f"other {_noun(vectors)}s" for name in names]
    return [" · ".join(name if len("".join(name)) <= _LONGEST_NAME else name[:2]) for name in names]


def _noun(vectors: Vectors) -> str:
    if vectors.run and vectors.run.graph:
        return "node"
    if vectors.habits:
        return "item"
    return "word" if vectors._are_words else "key"


def _numbers(noun: str, vectors: Vectors, left_out: int) -> str:
    sentences = ["Numbers are cosine similarities: 1 is alike, 0 is unrelated."]
    if vectors._by_evidence is not vectors._by_cosine:
        sentences.append(f"A rare {noun} must be nearer than a frequent one to come before it.")
    if left_out:
        sentences.append(f"Only this page's {noun}s are listed.")
    return " ".join(sentences)


def _scope(noun: str, total: int, layout: Layout, laid_out: int, left_out: int) -> str:
    if layout.featured == laid_out:
        drawn = f"The map shows {plural(layout.chosen, f'chosen {noun}')} with the nearest neighbours."
    elif layout.chosen:
        drawn = f"The map shows {plural(layout.chosen, f'chosen {noun}')} among the most frequent."
    else:
        drawn = f"The map shows the {plural(laid_out, f'most frequent {noun}')}." if laid_out < total else ""
    if left_out:
        reason = "the rest" if layout.featured == laid_out else "the rarest"
        return f"{drawn} Search finds {total - left_out:,} of the model's {total:,}; {reason} are left out."
    return f"{drawn} Search finds all {total:,}." if drawn else f"The map shows the model's {plural(total, noun)}."


def _colour(noun: str, layout: Layout) -> str:
    if layout.legend:
        return f"Colours are the {noun}s' labels."
    if layout.chosen:
        return f"Each chosen {noun} shares a colour with its neighbours."
    return f"Colours are clusters of similar {noun}s, each named by its most typical ones."
