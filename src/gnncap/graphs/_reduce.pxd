from gnncap.graphs._sparse cimport Graph
from gnncap.graphs._numbering cimport Numbering


cdef Graph subdivided(Graph graph, int plain)
cdef Graph with_nodes_for_arcs(Graph graph)
cdef Graph thinned(Graph graph)
cdef list cores(Graph graph)
cdef Graph without_twins(Graph graph, Numbering palette)
cdef bint split_by_surroundings(Graph graph, Numbering palette) except -1
