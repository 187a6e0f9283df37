"""From an encoded corpus to vectors: sampling, the schedule, the loop, and a back end for each device."""
