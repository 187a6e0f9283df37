"""The map as a web page: what it holds, and its markup, style and scripts."""
