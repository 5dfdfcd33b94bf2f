# A heap of nodes whose keys can change. The highest key is on top; of equal ones, the newest.


@cython.final
cdef class Heap:
    cdef int size
    cdef unsigned int clock
    cdef int[::1] nodes, places  # a node that is not in the heap has the place -1
    cdef int64_t[::1] keys  # by place

    def __init__(self, int capacity):
        self.nodes, self.places = np.full((2, capacity + 1), -1, np.int32)
        self.keys = np.zeros(capacity + 1, np.int64)

    cdef inline bint holds(self, int node) noexcept:
        return self.places[node] >= 0

    cdef inline int top_key(self) noexcept:
        return self.keys[0] >> 32

    cdef void put(self, int node, int key) noexcept:
        """Adds the node, or changes its key."""
        cdef int place = self.places[node]
        if place < 0:
            place = self.size
            self.size += 1
        self.clock += 1
        self.settle(place, node, key * (<int64_t> 1 << 32) + self.clock)

    cdef int pop(self) noexcept:
        cdef int top = self.nodes[0]
        self.size -= 1
        self.settle(0, self.nodes[self.size], self.keys[self.size])
        self.places[top] = -1
        return top

    cdef void settle(self, int place, int node, int64_t key) noexcept:
        cdef int other
        while place and self.keys[(place - 1) // 2] < key:
            other = (place - 1) // 2
            self.store(place, self.nodes[other], self.keys[other])
            place = other
        while 2 * place + 1 < self.size:
            other = 2 * place + 1
            other += other + 1 < self.size and self.keys[other + 1] > self.keys[other]
            if self.keys[other] <= key:
                break
            self.store(place, self.nodes[other], self.keys[other])
            place = other
        self.store(place, node, key)

    cdef inline void store(self, int place, int node, int64_t key) noexcept:
        self.nodes[place], self.keys[place], self.places[node] = node, key, place
