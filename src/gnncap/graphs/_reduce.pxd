from gnncap.graphs._sparse cimport Graph
from gnncap.graphs._table cimport Table


cdef Graph subdivided(Graph graph, int plain)
cdef Graph thinned(Graph graph)
cdef list cores(Graph graph)
cdef Graph without_twins(Graph graph, Table palette)
cdef bint split_by_surroundings(Graph graph, Table palette) except -1
