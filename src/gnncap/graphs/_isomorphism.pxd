from gnncap.graphs._colouring cimport Colouring
from gnncap.graphs._sparse cimport Buffer, Graph
from gnncap.graphs._numbering cimport Numbering


cdef class Classifier:
    cdef Numbering forms
    cdef Colouring colouring
    cdef Buffer storage
    cdef dict firsts  # by 1-WL history: the first graph with it, or what `by_search` made of that
    cdef dict guessed  # the classes that were found, by the history of a try

    cdef int classify(self, Graph graph) except -1
    cdef int by_parts(self, Graph graph) except -1
    cdef int by_core(self, Graph graph) except -1
    cdef int by_guess(self, Graph graph) except -1
    cdef int by_search(self, Graph graph) except -1
    cdef int by_nauty(self, Graph graph) except -1
    cdef int by_bliss(self, Graph graph) except -1
