# The Python face of the kernels, which owns their memory. _baseline.pyi documents it, and
# ../engine.py supplies its inputs. To read the kernels, start at layout.pxi.

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log, pow, sqrt, sqrtf
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

include "vectors.pxi"
include "layout.pxi"
include "tiles.pxi"
include "linear.pxi"
include "batch.pxi"
include "embedding.pxi"
include "aggregate.pxi"
include "layer.pxi"
include "norm.pxi"
include "body.pxi"
include "head.pxi"
include "softmax.pxi"
include "sampled.pxi"
include "optimisers.pxi"
include "jobs.pxi"


cdef void* address(array):
    return <void*> <size_t> array.ctypes.data


def round_up(size, multiple):
    return -(-size // multiple) * multiple


cdef class Kernel:
    cdef Net net
    cdef int batch_size
    cdef list owned  # keeps alive what `net` points into
    cdef readonly object parameters, gradient, moments, statistics, energy, pooled
    cdef readonly int64_t width, features, classes, body_size

    def __init__(
        self, half, bridges, constants, depth, width, pooled_layers, softmaxes, classes, batch_size,
        scored,
    ):
        cdef Net* net = &self.net
        self.owned, self.batch_size = [], batch_size
        net.half, net.rows, net.bridges = half, 2 * half, bridges
        net.depth, net.softmaxes = depth, softmaxes
        net.channels = self.width = padded_width(width)
        net.real_channels, net.first_pooled = width, depth - pooled_layers
        net.features = self.features = padded_width(pooled_layers * width)
        net.classes = self.classes = round_up(classes, TILE)
        net.body_size = self.body_size = round_up(
            embedding_size(net.rows, net.channels) + depth * layer_size(net.channels), LANES)
        net.size = net.body_size + softmaxes * linear_size(net.classes, net.features)
        net.constants = constants
        blocks = blocks_for(batch_size)
        self.allocate_parameters()
        self.allocate_batch(blocks)
        self.allocate_activations(blocks)
        self.allocate_norms()
        self.allocate_softmax(blocks, chunks_for(scored))

    cdef zeros(self, count):
        """Aligned floats, with room for `sum_lanes` to read past the end."""
        raw = np.zeros(count + LANES * LANES + CACHE_LINE // sizeof(float), np.float32)
        self.owned.append(raw)
        return raw[-raw.ctypes.data % CACHE_LINE // sizeof(float):][:count]

    cdef float* floats(self, count) except NULL:
        return <float*> address(self.zeros(count))

    cdef int* integers(self, count) except NULL:
        return <int*> self.floats(count)

    cdef vec* vectors(self, count) except NULL:
        return <vec*> self.floats(count * LANES)

    cdef allocate_parameters(self):
        cdef Net* net = &self.net
        self.parameters, self.gradient = self.zeros(net.size), self.zeros(net.size)
        self.moments = self.zeros(2 * net.size)
        net.parameters = <float*> address(self.parameters)
        net.gradient = <float*> address(self.gradient)
        net.moments = <float*> address(self.moments)
        net.lane_gradient = self.vectors(  # its users take turns
            max(embedding_size(net.rows, net.channels), layer_size(net.channels)))

    cdef allocate_batch(self, blocks):
        cdef Net* net = &self.net
        net.batch.largest_group = max(1, GROUP_BYTES // (net.rows * self.width * sizeof(vec)))
        net.batch.groups = <Group*> self.vectors(blocks)
        net.batch.valid = self.vectors(blocks)
        net.batch.ids = <ivec*> self.vectors(blocks * net.rows)
        net.batch.words = <ivec*> self.vectors(blocks * (net.softmaxes + 2 * net.rows))  # at most
        net.batch.linked = self.vectors(blocks * 2 * links_in(net.half))

    cdef allocate_activations(self, blocks):
        cdef Net* net = &self.net
        block_size = net.rows * self.width
        group_size = net.batch.largest_group * block_size
        self.pooled = self.zeros(blocks * self.features * LANES).reshape(blocks, -1, LANES)
        net.pooled = <vec*> address(self.pooled)
        net.pooled_gradient = self.vectors(blocks * self.features)
        net.sums = self.vectors(self.width)
        net.activations = self.vectors(net.depth * blocks * 3 * block_size)
        net.hidden_gradient = self.vectors(group_size)
        # Each pair shares memory, to spare the cache: the first is dead when the second is written.
        net.state = net.state_gradient = self.vectors(blocks * block_size)
        net.output_gradient = net.mixed_gradient = self.vectors(group_size)

    cdef allocate_norms(self):
        cdef Net* net = &self.net
        self.statistics = self.zeros(net.depth * 2 * self.width).reshape(net.depth, 2, self.width)
        net.norm.statistics = <float*> address(self.statistics)
        net.norm.factors = self.floats(net.depth * 3 * self.width)
        net.norm.lane_sums = self.vectors(2 * self.width)
        net.norm.batch_sums = self.floats(2 * self.width)
        net.norm.feedback_gain = self.floats(self.width)
        net.norm.feedback_offset = self.floats(self.width)

    cdef allocate_softmax(self, blocks, chunks):
        cdef Net* net = &self.net
        net.softmax.outgrows_cache = chunks * blocks * CHUNK * sizeof(vec) > CACHED_BYTES
        net.softmax.odds = self.vectors(chunks * blocks * CHUNK)
        net.softmax.peaks, net.softmax.best_parts = self.vectors(blocks), self.vectors(blocks)
        net.softmax.denominators, net.softmax.factors = self.vectors(blocks), self.vectors(blocks)
        net.softmax.target_scores = self.vectors(blocks)
        net.softmax.target_weights = self.vectors(blocks * net.features)
        net.softmax.scaled_pooled = self.vectors(blocks * net.features)
        net.softmax.binary_pooled = self.vectors(blocks * net.features)
        net.softmax.pull = self.vectors(blocks * net.features)
        self.energy = self.zeros(net.softmaxes * net.classes)
        net.sampled.energy = <float*> address(self.energy)
        net.sampled.head = self.floats(linear_size(chunks * CHUNK, net.features))
        net.sampled.slots = self.integers(net.classes)

    def train(
        self, const int[:, ::1] records, const int[:, ::1] order, const int[:, ::1] candidates,
        const float[::1] rates, int64_t steps_before, bint batch_statistics,
    ):
        cdef Samples samples = Samples(&records[0, 0], records.shape[1])
        cdef Pooling pooling = Pooling(batch_statistics)
        cdef TrainingHeads heads
        cdef TrainingBody body
        cdef double loss = 0
        cdef Py_ssize_t i
        body.batch_statistics, heads.sampled = batch_statistics, candidates is not None
        for i in range(order.shape[0]):
            PyErr_CheckSignals()
            heads.step = body.step = Step(number=steps_before + i + 1, rate=rates[i])
            if heads.sampled:
                heads.candidates = Candidates(&candidates[i, 0], candidates.shape[1])
            load_graphs(&self.net, samples, &order[i, 0], order.shape[1])
            if i + 1 < order.shape[0]:
                expect_graphs(samples, &order[i + 1, 0], order.shape[1])
            run_(&pooling, &self.net)
            run_(&heads, &self.net)
            run_(&body, &self.net)
            loss += heads.loss
        return loss / order.shape[0]

    def measure(self, const int[:, ::1] records, const int[::1] order):
        cdef Pooling job = Pooling(batch_statistics=True)
        load_graphs(&self.net, Samples(&records[0, 0], records.shape[1]), &order[0], order.shape[0])
        run_(&job, &self.net)

    def predict(self, const int[:, ::1] records):
        cdef Samples samples = Samples(&records[0, 0], records.shape[1])
        cdef Pooling pooling = Pooling(batch_statistics=False)
        cdef Predicting job
        cdef int count = records.shape[0], start = 0
        result = np.empty((count, self.net.softmaxes), np.int32)
        cdef int[:, ::1] classes = result
        cdef int[::1] order = np.arange(count, dtype=np.int32)
        while start < count:
            PyErr_CheckSignals()
            load_graphs(&self.net, samples, &order[start], min(self.batch_size, count - start))
            job.classes = &classes[start, 0]
            run_(&pooling, &self.net)
            run_(&job, &self.net)
            start += self.batch_size
        return result
