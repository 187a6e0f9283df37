"""Joining the other ranks."""

import contextlib
from contextlib import AbstractContextManager
from dataclasses import replace

from vecmill.errors import InputError, require
from vecmill.files import STANDARD_INPUT
from vecmill.machine import usable_cores
from vecmill.training.distributed.launch import ranks_on_this_machine
from vecmill.training.distributed.ranks import Ranks
from vecmill.training.request import Request


def for_one_of_many(request: Request) -> Request:
    """Ranks on one machine divide its cores, and all must choose the same device before they meet."""
    if STANDARD_INPUT in request.location.paths:
        raise InputError("ranks cannot share standard input. Give files that every rank can read.")
    threads = request.asked.threads or max(1, usable_cores() // ranks_on_this_machine())
    device = "cpu" if request.asked.device == "auto" else request.asked.device
    return replace(request, options=request.options | {"threads": threads, "device": device})


def joined(distributed: bool, device: str) -> AbstractContextManager[Ranks]:
    if not distributed:
        return contextlib.nullcontext(Ranks())
    require("torch", "torch", "training on several processes")
    from vecmill.training.distributed.torch_ranks import connected

    return connected(device)
