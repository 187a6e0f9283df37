"""Judging and looking at vectors. Each job has its own module, and imports its own optional libraries."""
