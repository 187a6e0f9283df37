"""The time that each stage of a run takes."""

import time


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._lap_start = time.perf_counter()

    @property
    def elapsed(self) -> float:
        """In the present stage."""
        return time.perf_counter() - self._lap_start

    def lap(self, stage: str) -> None:
        """End a stage, and begin the next."""
        now = time.perf_counter()
        self.seconds[stage], self._lap_start = now - self._lap_start, now
