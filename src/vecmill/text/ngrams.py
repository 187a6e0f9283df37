"""Character n-grams, which give related spellings related vectors."""

SHORTEST, LONGEST = 3, 6
LONGEST_WORD = 100  # characters; what is longer is a URL or noise, and has no n-grams


def ngrams_of(word: str) -> list[str]:
    """The distinct n-grams of the word between its edge marks: "tea" has <te, tea, ea>, <tea, tea> and <tea>."""
    marked = f"<{word}>" if len(word) <= LONGEST_WORD else ""
    sizes = range(SHORTEST, LONGEST + 1)
    return list({marked[at : at + size]: None for size in sizes for at in range(len(marked) - size + 1)})
