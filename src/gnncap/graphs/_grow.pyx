"""Steps from one set of isomorphism classes to the next, deduplicated by canonical form."""

import numpy as np

from cython cimport view
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free

from gnncap.graphs._bits cimport WORD, component, first, lowest, only, size, swap_nodes
from gnncap.graphs._nauty cimport label
from gnncap.graphs._numbering cimport Numbering

from gnncap._support.errors import require


cdef class Classes:
    """Distinct canonical forms, in the order of their first graphs."""

    cdef Numbering seen
    cdef int nodes, roots
    cdef bint waiting  # a form waits for the next, while its place in `seen` is fetched
    cdef uint32_t[32] form

    def __init__(self, int nodes, int roots):
        if nodes > 32:
            raise ValueError("a row must fit 32 bits")
        self.seen, self.nodes, self.roots = Numbering(), nodes, roots

    cdef int keep(self, const uint64_t* graph) except -1:
        cdef uint64_t[WORD] form
        cdef int node
        label(graph, self.nodes, self.roots, form)
        if self.waiting:
            self.seen.add(self.form, self.nodes)
        for node in range(self.nodes):
            self.form[node] = form[node]
        self.seen.expect(self.form, self.nodes)
        self.waiting = True
        return 0

    cdef contents(self):
        """The forms in 32 bits. They take the numbering's memory with them."""
        if self.waiting:
            self.seen.add(self.form, self.nodes)
        cdef view.array forms = <uint32_t[:self.seen.count, :self.nodes]> self.seen.words
        forms.callback_free_data, self.seen.words = free, NULL
        return np.asarray(forms)


cdef inline int rank(const uint64_t* graph, const int* degrees, int node) noexcept:
    """An invariant that orders the nodes of one degree."""
    cdef uint64_t row = graph[node]
    cdef int total = 0
    while row:
        total += degrees[lowest(row)] * degrees[lowest(row)]
        row &= row - 1
    return total


cdef inline bint last_is_least(const uint64_t* graph, const int* degrees, int last) noexcept:
    """Whether no node that leaves the rest connected has a lower (degree, rank) than the last."""
    cdef int node, limit = rank(graph, degrees, last)
    cdef uint64_t rest
    for node in range(last):
        if degrees[node] < degrees[last] or (
            degrees[node] == degrees[last] and rank(graph, degrees, node) < limit
        ):
            rest = first(last + 1) & ~only(node)
            if degrees[node] == 1 or component(graph, last, rest) == rest:
                return False
    return True


cdef int most_links(const uint64_t* graph, int nodes) noexcept:
    """A new node with more links than this is never the least one."""
    cdef int node, most = nodes
    cdef uint64_t rest
    for node in range(nodes):
        rest = first(nodes) & ~only(node)
        if rest and component(graph, lowest(rest), rest) == rest:
            most = min(most, size(graph[node]) + 1)
    return most


cdef int find_twins(const uint64_t* graph, int nodes, uint64_t* pairs, uint64_t* laters) noexcept:
    """List each node that has the same neighbours as an earlier one, and the two together."""
    cdef int node, earlier, count = 0
    for node in range(nodes):
        for earlier in range(node - 1, -1, -1):
            pairs[count], laters[count] = only(earlier) | only(node), only(node)
            if not (graph[node] ^ graph[earlier]) & ~pairs[count]:
                count += 1
                break
    return count


cdef inline uint64_t next_of_same_size(uint64_t subset) noexcept:
    cdef uint64_t carried = subset + (subset & -subset)
    return carried | (subset ^ carried) >> 2 >> lowest(subset)


def add_node(const uint64_t[:, ::1] parents, bint leaves_only):
    # Every connected graph arises from a smaller one by adding its least removable node, so other
    # candidates are dropped before nauty sees them. So are those that link to a twin and not to the
    # one before it, since exchanging the two gives an earlier candidate.
    cdef int last = parents.shape[1], node, links, linked, twins, i
    cdef uint64_t[WORD] child, twin_pairs, later_twins
    cdef bint repeats
    cdef int[WORD] parent_degrees, degrees
    cdef uint64_t subset
    cdef Classes classes = Classes(last + 1, 0)
    cdef Py_ssize_t g
    for g in range(parents.shape[0]):
        for node in range(last):
            parent_degrees[node] = size(parents[g, node])
        twins = find_twins(&parents[g, 0], last, twin_pairs, later_twins)
        for links in range(1, 1 + (1 if leaves_only else most_links(&parents[g, 0], last))):
            subset = first(links)
            while subset < only(last):
                repeats = False
                for i in range(twins):
                    repeats |= subset & twin_pairs[i] == later_twins[i]
                if not repeats:
                    for node in range(last):
                        linked = subset >> node & 1
                        child[node] = parents[g, node] | <uint64_t> linked << last
                        degrees[node] = parent_degrees[node] + linked
                    child[last], degrees[last] = subset, links
                    if last_is_least(child, degrees, last):
                        classes.keep(child)
                subset = next_of_same_size(subset)
    return classes.contents()


def rooted_everywhere(const uint64_t[:, ::1] graphs, int roots=0):
    require(0 <= roots < graphs.shape[1], "roots must be nodes, with one to spare")
    cdef int nodes = graphs.shape[1], root
    cdef uint64_t[WORD] moved
    cdef Classes classes = Classes(nodes, roots + 1)
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        for root in range(roots, nodes):
            swap_nodes(&graphs[g, 0], nodes, roots, root, moved)
            classes.keep(moved)
    return classes.contents().astype(np.uint64)


def rooted_at(const uint64_t[:, ::1] graphs, const Py_ssize_t[::1] roots):
    cdef uint64_t[WORD] moved
    cdef Classes classes = Classes(graphs.shape[1], 1)
    cdef Py_ssize_t g
    for g in range(graphs.shape[0]):
        swap_nodes(&graphs[g, 0], graphs.shape[1], 0, roots[g], moved)
        classes.keep(moved)
    return classes.contents().astype(np.uint64)
