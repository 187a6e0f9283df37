"""The GPU back end: a Triton kernel, with the sampling done by torch on the card."""
