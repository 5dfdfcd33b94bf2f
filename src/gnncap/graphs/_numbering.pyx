"""Numbers sequences of 32-bit words by first appearance. Keys are compared in full."""

from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy

cdef extern from *:
    void prefetch "__builtin_prefetch" (const void* address)


cdef inline uint64_t mixed(uint64_t state, uint64_t word) noexcept:
    return ((state << 23 | state >> 41) ^ word) * 0x9E3779B97F4A7C15ULL


cdef inline uint32_t hash_words(const void* key, int64_t length) noexcept:
    cdef uint64_t state = length, word = 0
    cdef int64_t i
    if length & 1:
        memcpy(&word, key, 4)
        state = mixed(state, word)
    for i in range(length & 1, length, 2):
        memcpy(&word, <const char*> key + 4 * i, 8)
        state = mixed(state, word)
    return mixed(state, 0) >> 32


cdef class Numbering:
    def __cinit__(self):
        self.slot_count = self.word_capacity = 1024
        self.slots = <uint64_t*> allocated(calloc(self.slot_count, 8))
        self.starts = <int64_t*> allocated(calloc(self.slot_count // 2 + 1, 8))
        self.owners = <int*> allocated(calloc(self.slot_count // 2, 4))
        self.words = <uint32_t*> allocated(calloc(self.word_capacity, 4))

    def __dealloc__(self):
        free(self.slots)
        free(self.starts)
        free(self.owners)
        free(self.words)

    cdef void expect(self, const void* key, int64_t length) noexcept:
        """Start fetching from memory what `add` will need."""
        prefetch(&self.slots[hash_words(key, length) & (self.slot_count - 1)])

    cdef int add(self, const void* key, int64_t length) except -1:
        """The number of a key of `length` words; a new key gets the next one."""
        cdef uint64_t digest = hash_words(key, length)
        cdef int64_t slot = digest & (self.slot_count - 1), number, start
        while self.slots[slot]:
            if self.slots[slot] >> 32 == digest:
                number = <uint32_t> self.slots[slot] - 1
                start = self.starts[number]
                if (self.starts[number + 1] - start == length
                        and memcmp(self.words + start, key, 4 * length) == 0):
                    return number
            slot = (slot + 1) & (self.slot_count - 1)

        start = self.starts[self.count]
        if start + length > self.word_capacity:
            self.word_capacity = 2 * (start + length)
            self.words = <uint32_t*> allocated(realloc(self.words, 4 * self.word_capacity))
        memcpy(self.words + start, key, 4 * length)
        self.owners[self.count] = self.owner
        self.count += 1
        self.starts[self.count] = start + length
        self.slots[slot] = digest << 32 | self.count
        if 2 * self.count == self.slot_count:
            self.grow()
        return self.count - 1

    cdef int grow(self) except -1:
        cdef int64_t size = 2 * self.slot_count, old, slot
        self.starts = <int64_t*> allocated(realloc(self.starts, 8 * (size // 2 + 1)))
        self.owners = <int*> allocated(realloc(self.owners, 4 * (size // 2)))
        cdef uint64_t* slots = <uint64_t*> allocated(calloc(size, 8))
        for old in range(self.slot_count):
            if self.slots[old]:
                slot = (self.slots[old] >> 32) & (size - 1)
                while slots[slot]:
                    slot = (slot + 1) & (size - 1)
                slots[slot] = self.slots[old]
        free(self.slots)
        self.slots, self.slot_count = slots, size
        return 0
