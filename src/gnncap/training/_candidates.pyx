"""The classes that each step of a sampled softmax scores."""

import numpy as np

from libc.stdint cimport int64_t


def choose_candidates(
    const int64_t[:, ::1] labels, const int64_t[::1] shuffled, const int64_t[::1] starts, int count
):
    result = np.empty((labels.shape[0], count), np.int32)
    cdef int[:, ::1] out = result
    cdef int[::1] last_taken = np.full(shuffled.shape[0], -1, np.int32)
    cdef int step, taken, tried, candidate
    cdef int64_t position
    for step in range(labels.shape[0]):
        taken, tried, position = 0, 0, starts[step]
        while taken < count:
            if tried < labels.shape[1]:
                candidate = labels[step, tried]
                tried += 1
            else:
                candidate = shuffled[position]
                position = 0 if position + 1 == shuffled.shape[0] else position + 1
            out[step, taken] = candidate
            taken += last_taken[candidate] != step
            last_taken[candidate] = step
    return result
