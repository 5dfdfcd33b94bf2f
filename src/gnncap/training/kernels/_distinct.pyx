"""Deduplicates the classes proposed for each step of a sampled softmax."""

import numpy as np


def first_distinct(const int[:, ::1] proposals, int count, int classes):
    result = np.empty((proposals.shape[0], count), np.int32)
    cdef int[:, ::1] out = result
    cdef int[::1] last_seen = np.full(classes, -1, np.int32)
    cdef int step, taken, i, proposal
    for step in range(proposals.shape[0]):
        taken = 0
        for i in range(proposals.shape[1]):
            proposal = proposals[step, i]
            out[step, taken] = proposal
            taken += last_seen[proposal] != step
            last_seen[proposal] = step
            if taken == count:
                break
    return result
