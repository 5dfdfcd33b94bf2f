# The Python face of the kernels. `training/native.py` owns the weights and checks the inputs.

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

include "layout.pxi"
include "products.pxi"
include "batch.pxi"
include "norm.pxi"
include "body.pxi"
include "head.pxi"
include "step.pxi"


cdef void* address(array):
    return <void*> <size_t> array.ctypes.data


def round_up(size, multiple):
    return -(-size // multiple) * multiple


cdef class Kernel:
    cdef Net net
    cdef int batch_size
    cdef list buffers
    cdef readonly object parameters, gradient, moments, statistics, energy, pooled
    cdef readonly int64_t width, classes, body_size

    def __init__(self, wiring, recipe, depth, width, softmaxes, classes, batch_size, scored):
        # Padding channels start at zero, get no gradient, and so stay zero.
        self.width = width = width if width <= 2 else 4 if width <= 4 else round_up(width, TILE)
        self.classes = classes = round_up(classes, TILE)
        self.body_size = round_up(2 * wiring.half * width + depth * (2 * width + 4) * width, LANES)
        self.batch_size = batch_size
        self.buffers = [wiring]
        cdef Net* net = &self.net
        net.depth, net.width, net.softmaxes, net.classes = depth, width, softmaxes, classes
        net.body_size = self.body_size
        net.size = self.body_size + softmaxes * classes * (width + 1)
        net.recipe = recipe
        net.wiring = Wiring(
            wiring.half, len(wiring.links) // 2, wiring.link_bits.shape[1], wiring.bridge,
            <int*> address(wiring.starts), <int*> address(wiring.neighbours),
            <int*> address(wiring.links), <int*> address(wiring.link_bits))
        self.allocate(round_up(batch_size, 2 * LANES) // LANES, round_up(scored, CHUNK))

    cdef floats(self, count):
        """Zeros, aligned for any vector, with room for `sum_lanes` to read past the end."""
        raw = np.zeros(count + LANES * LANES + 16, np.float32)
        self.buffers.append(raw)
        return raw[-raw.ctypes.data % 64 // 4:][:count]

    cdef vec* vectors(self, count) except NULL:
        return <vec*> address(self.floats(count * LANES))

    cdef allocate(self, blocks, scored):
        cdef Net* net = &self.net
        width, rows = self.width, 2 * net.wiring.half
        self.parameters, self.gradient = self.floats(net.size), self.floats(net.size)
        self.moments, self.energy = self.floats(2 * net.size), self.floats(net.classes)
        self.statistics = self.floats(net.depth * 2 * width).reshape(net.depth, 2, width)
        self.pooled = self.floats(blocks * width * LANES).reshape(blocks, width, LANES)
        net.parameters = <float*> address(self.parameters)
        net.gradient = <float*> address(self.gradient)
        net.moments = <float*> address(self.moments)
        net.energy = <float*> address(self.energy)
        net.statistics = <float*> address(self.statistics)
        net.pooled = <vec*> address(self.pooled)
        net.norms = <float*> address(self.floats(net.depth * 3 * width))
        net.channel_totals = <float*> address(self.floats(2 * width))
        net.gathered = <float*> address(self.floats(scored * (width + 1)))
        net.slots = <int*> address(self.floats(net.classes))
        net.state = self.vectors(blocks * rows * width)
        net.saved = self.vectors(net.depth * blocks * 3 * rows * width)
        net.scratch = self.vectors(2 * rows * width)
        net.sums = self.vectors((2 * width + 2 + rows + CHUNK) * width)
        net.channel_sums = self.vectors(2 * width)
        net.pooled_gradient = self.vectors(blocks * width)
        net.kept_chunks = min(scored // CHUNK, KEPT_BYTES // (CHUNK * blocks * sizeof(vec)))
        net.scores = self.vectors((net.kept_chunks + 1) * CHUNK * blocks)
        net.peaks = self.vectors((net.kept_chunks + 1) * blocks)
        net.running = self.vectors(2 * blocks)
        net.first_graph = <int*> address(self.floats(scored // CHUNK + 1))
        net.next_graph = <int*> self.vectors(blocks)
        net.batch.valid = self.vectors(blocks)
        net.batch.ids = <ivec*> self.vectors(blocks * rows)
        net.batch.link_bits = <ivec*> self.vectors(blocks * 2 * net.wiring.link_words)
        net.batch.linked = self.vectors(blocks * 2 * net.wiring.link_count)
        net.batch.targets = <int*> self.vectors(net.softmaxes * blocks)

    def train(
        self, const int[:, ::1] pairs, const uint8_t[:, ::1] ids, const int[:, ::1] labels,
        const int[:, ::1] order, const int[:, ::1] candidates, const float[::1] rates,
        int64_t steps_before, bint measure,
    ):
        cdef Samples samples = Samples(&pairs[0, 0], &ids[0, 0], &labels[0, 0])
        cdef Step step = Step(0, 0, measure, NULL, 0)
        cdef double loss = 0
        cdef Py_ssize_t i
        for i in range(order.shape[0]):
            PyErr_CheckSignals()
            step.number, step.rate = steps_before + i + 1, rates[i]
            if candidates is not None:
                step.candidates, step.candidate_count = &candidates[i, 0], candidates.shape[1]
            load_batch(&self.net, samples, &order[i, 0], order.shape[1])
            loss += run(&self.net, &step, measure, NULL)
        return loss / order.shape[0]

    def measure(self, const int[:, ::1] pairs, const uint8_t[:, ::1] ids, const int[::1] order):
        load_batch(&self.net, Samples(&pairs[0, 0], &ids[0, 0], NULL), &order[0], order.shape[0])
        run(&self.net, NULL, True, NULL)

    def predict(self, const int[:, ::1] pairs, const uint8_t[:, ::1] ids):
        cdef int count = pairs.shape[0], start = 0
        result = np.empty((count, self.net.softmaxes), np.int32)
        cdef int[:, ::1] out = result
        cdef int[::1] order = np.arange(count, dtype=np.int32)
        while start < count:
            PyErr_CheckSignals()
            load_batch(&self.net, Samples(&pairs[0, 0], &ids[0, 0], NULL), &order[start],
                       min(self.batch_size, count - start))
            run(&self.net, NULL, False, &out[start, 0])
            start += self.batch_size
        return result
