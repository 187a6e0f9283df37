"""One key for what a reader takes for one word."""

import re
import unicodedata

import regex

# Letters and digits in another shape: ﬁ, full width, Arabic presentation forms. Not ™ or ², which mean something
# else, nor the Thai, Lao and Korean letters that Unicode would take apart.
_OTHER_SHAPES = regex.compile(
    r"[[\p{L}\p{Nd}]&&\p{NFKC_QC=N}--[\p{dt=Super}\p{dt=Sub}\p{Thai}\p{Lao}\p{Hangul}\p{Extended_Pictographic}]]+",
    regex.V1,
)
_MAY_HAVE_OTHER_SHAPES = re.compile(r"[µĲĳſ\u0530-\u1fff\u2070-\U0010ffff]+")  # many times faster to look for
# Arabic's and Hebrew's vowels are written or left out at will. A hamza is part of its letter.
_HAMZAS, _TATWEEL = "\u0653\u0654\u0655", "\u0640"
_MARKS = [mark for mark in map(chr, range(0x590, 0x700)) if unicodedata.category(mark) == "Mn" and mark not in _HAMZAS]
OPTIONAL_MARKS = re.compile(f"[{''.join(_MARKS)}{_TATWEEL}]+")
# Unicode's rules for words break after an apostrophe that comes before a vowel, in French and Italian. Naming the
# words that are elided spares o'clock, aujourd'hui and Türkiye'ye, whatever the language.
ELIDED = "(?:[cdjlmnst]|qu|(?:jus|lors|puis|quoi)qu|(?:a|co|da|de|ne|que|su)ll|un|nessun|quest|senz|anch|dov|com|cos)"
AFTER_ELISION = r"(?!ye\b|you\b)(?=[aeiouyhàâæèéêëìíîïòóôœùúû])"
_ELISION = regex.compile(rf"'(?<=(?<![\w']){ELIDED}'){AFTER_ELISION}", regex.IGNORECASE)


def _in_usual_shapes(run: re.Match[str]) -> str:
    if unicodedata.is_normalized("NFKC", run[0]):
        return OPTIONAL_MARKS.sub("", run[0])
    usual = _OTHER_SHAPES.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), run[0], concurrent=False)
    return OPTIONAL_MARKS.sub("", usual)


def fold_letters(text: str) -> str:
    return text if text.isascii() else _MAY_HAVE_OTHER_SHAPES.sub(_in_usual_shapes, text)


def separate_elisions(text: str) -> str:
    """l'état is l' and état."""
    return _ELISION.sub("' ", text, concurrent=False) if "'" in text else text
