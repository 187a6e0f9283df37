"""From sources to sequences of tokens, and from those to a vocabulary and int32 ids on disk."""
