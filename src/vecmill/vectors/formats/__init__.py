"""Vector files. Reading recognises the format by the content; writing goes by the name. registry.py lists them."""
