"""Recommending items from a history, by a blend of vectors, co-occurrence counts and popularity."""
