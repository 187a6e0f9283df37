"""Trained vectors: lookup, neighbour search, text embedding, and files."""
