"""Refusing a run that would not fit in memory, before any of it is trained."""

import math

from vecmill.errors import SettingsError, spelled
from vecmill.machine import gigabytes, usable_memory
from vecmill.training.cpu.shards import copied_rows
from vecmill.training.plan import Plan
from vecmill.training.subwords import columns_at_once

_NGRAMS_A_WORD, _SOLVER_COPIES = 5, 11


def check_memory(plan: Plan, ranks: int) -> None:
    settings = plan.settings
    copies = 2 if ranks == 1 else 4  # a rank also keeps both matrices as they were last agreed
    if settings.subwords:
        copies += _NGRAMS_A_WORD + math.ceil(_SOLVER_COPIES * columns_at_once(plan.rows, settings.dim) / settings.dim)
    rows = copies * plan.rows + (copied_rows(plan) if settings.reproducible else 0)
    row_bytes = 4 * 16 * math.ceil(settings.dim / 16)
    needed, available = rows * row_bytes, usable_memory()
    if needed > available:
        raise SettingsError(
            f"{plan.rows:,} keys of {settings.dim:,} dimensions need {gigabytes(needed)} of memory, and there are "
            f"{gigabytes(available)}. "
            f"Raise {spelled('min_count')}, or lower {spelled('max_vocabulary')} or {spelled('dim')}."
        )
