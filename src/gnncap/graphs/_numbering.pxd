from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef class Numbering:
    cdef uint64_t* slots  # a key's hash in the high word, its number + 1 in the low; 0 is free
    cdef int64_t* starts  # where each key begins in `words`
    cdef uint32_t* words
    cdef int* owners  # for each key, the `owner` at the time when it was new
    cdef int owner
    cdef int64_t count, slot_count, word_capacity

    cdef void expect(self, const void* key, int64_t length) noexcept
    cdef int add(self, const void* key, int64_t length) except -1
    cdef int grow(self) except -1


cdef inline void* allocated(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError
    return memory
