"""Steps that make a graph smaller or simpler, and that keep non-isomorphic graphs apart.

`thinned` and `cores` need stable 1-WL colours, and drop what those colours already say. So they
keep apart only graphs with the same 1-WL history.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from gnncap.graphs._sparse cimport Buffer, allow_interrupt, colour_of, node_of, room, run_end

cdef enum:
    DROPPED = -1  # as a node's name
    UNSEEN = -2
    NEAR = 128  # the most nodes whose lists are read to describe the surroundings of one
    NEIGHBOURS = 1024  # or so many, if they are all its neighbours


cdef inline void join(Graph graph, int here, int there) noexcept:
    graph.neighbours[graph.ends[here]], graph.neighbours[graph.ends[there]] = there, here
    graph.ends[here] += 1
    graph.ends[there] += 1


cdef Graph subdivided(Graph graph, int plain):
    """With no edge colours: each edge that is not `plain` gets a node of its colour on it."""
    cdef Graph result = Graph()
    cdef int arcs = graph.starts[graph.nodes], middle = graph.nodes, coloured = 0, node, arc, other
    for arc in range(arcs):
        coloured += graph.edge_colours[arc] != plain
    result.resize(graph.nodes + coloured // 2, arcs + coloured)
    for node in range(result.nodes):
        result.ends[node] = graph.starts[node + 1] - graph.starts[node] if node < middle else 2
    result.open_lists()
    for node in range(graph.nodes):
        result.colours[node] = 2 * graph.colours[node]
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.neighbours[arc]
            if other < node and graph.edge_colours[arc] == plain:
                join(result, node, other)
            elif other < node:
                result.colours[middle] = 2 * graph.edge_colours[arc] + 1
                join(result, node, middle)
                join(result, other, middle)
                middle += 1
    return result


cdef Graph with_nodes_for_arcs(Graph graph):
    """A simple graph for any other. Each node gets an exit, and each arc becomes a node of its
    colour, between the exit of its tail and its head."""
    cdef Graph result = Graph()
    cdef int nodes = graph.nodes, arcs = graph.starts[nodes], node, arc, middle
    result.resize(2 * nodes + arcs, 2 * nodes + 4 * arcs)
    for node in range(nodes):
        result.colours[node], result.colours[nodes + node] = 3 * graph.colours[node], 1
        result.ends[node] = 1 + graph.arrivals[node + 1] - graph.arrivals[node]
        result.ends[nodes + node] = 1 + graph.starts[node + 1] - graph.starts[node]
    for arc in range(arcs):
        middle = 2 * nodes + arc
        result.colours[middle] = 3 * graph.edge_colours[arc] + 2 if graph.edge_colours else 2
        result.ends[middle] = 2
    result.open_lists()
    for node in range(nodes):
        join(result, node, nodes + node)
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            join(result, 2 * nodes + arc, nodes + node)
            join(result, 2 * nodes + arc, graph.neighbours[arc])
    return result


cdef Graph thinned(Graph graph):
    """Between two colours, or within one, edges and non-edges change places if edges are more.

    So a clique, a join, and a node with a colour of its own lose their edges. The nodes are
    renumbered colour by colour: a *cell* is a range of them, named by its first.
    """
    cdef int nodes = graph.nodes, start = 0, place, node, arc, other, cell, i, flips = 0, arcs = 0
    cdef Buffer storage = Buffer()
    cdef uint64_t* tags = <uint64_t*> room(storage, 8 * nodes)
    cdef int* places = <int*> (tags + nodes)
    cdef int* cells = places + nodes
    cdef int* cell_ends = cells + nodes
    cdef int* flipped = cell_ends + nodes  # the cells that are flipped for the current one
    cdef int* links = flipped + nodes  # for each cell, a node's edges to it; -1 once it is flipped
    cdef int* last_neighbour = links + nodes
    memset(links, 0, nodes * sizeof(int))
    memset(last_neighbour, -1, nodes * sizeof(int))
    graph.sort_by_colour(tags)
    while start < nodes:
        cell_ends[start] = run_end(tags, start, nodes)
        for place in range(start, cell_ends[start]):
            places[node_of(tags[place])], cells[place] = place, start
        start = cell_ends[start]

    cdef Graph result = Graph()
    result.resize(nodes, graph.starts[nodes])
    for place in range(nodes):
        allow_interrupt(place)
        node = node_of(tags[place])
        if cells[place] == place:  # stable colours: the first node of a cell speaks for all
            for i in range(flips):
                links[flipped[i]] = 0
            flips = 0
            for arc in range(graph.starts[node], graph.starts[node + 1]):
                links[cells[places[graph.neighbours[arc]]]] += 1
            for arc in range(graph.starts[node], graph.starts[node + 1]):
                cell = cells[places[graph.neighbours[arc]]]
                if 2 * links[cell] > cell_ends[cell] - cell - (cell == place):
                    flipped[flips], links[cell] = cell, -1
                    flips += 1
                links[cell] = min(links[cell], 0)
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = places[graph.neighbours[arc]]
            last_neighbour[other] = place
            if not links[cells[other]]:
                result.neighbours[arcs] = other
                arcs += 1
        for i in range(flips):
            for other in range(flipped[i], cell_ends[flipped[i]]):
                if last_neighbour[other] != place and other != place:
                    result.neighbours[arcs] = other
                    arcs += 1
        result.colours[place], result.starts[place + 1] = colour_of(tags[place]), arcs
    return result


cdef void drop_trees(Graph graph, int* names, int* degrees, int* queue) noexcept:
    """Mark the nodes that go when leaves and isolated nodes are removed again and again."""
    cdef int node, arc, other, done = 0, count = 0
    for node in range(graph.nodes):
        names[node], degrees[node] = UNSEEN, graph.starts[node + 1] - graph.starts[node]
        if degrees[node] <= 1:
            queue[count] = node
            count += 1
    while done < count:
        node, done = queue[done], done + 1
        names[node] = DROPPED
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.neighbours[arc]
            degrees[other] -= 1
            if degrees[other] == 1:
                queue[count] = other
                count += 1


cdef list cores(Graph graph):
    """The connected components, without trees and hanging trees."""
    cdef Buffer storage = Buffer()
    cdef int* names = room(storage, 3 * graph.nodes)
    cdef int* members = names + graph.nodes
    cdef int root, node, arc, other, done, count
    cdef list found = []
    drop_trees(graph, names, members + graph.nodes, members)
    for root in range(graph.nodes):
        if names[root] != UNSEEN:
            continue
        members[0], names[root], done, count = root, 0, 0, 1
        while done < count:
            node, done = members[done], done + 1
            for arc in range(graph.starts[node], graph.starts[node + 1]):
                other = graph.neighbours[arc]
                if names[other] == UNSEEN:
                    members[count], names[other] = other, count
                    count += 1
        found.append(graph.induced(members, count, names))
    return found


cdef int find_twins(Graph graph, bint linked, int* firsts) except -1:
    """For each node, the first one of its colour with the same neighbours. Lists must be sorted.

    If `linked`, a node counts among its own neighbours.
    """
    cdef Numbering seen = Numbering()
    cdef Buffer storage = Buffer()
    cdef int* key = room(storage, graph.nodes + 1)
    cdef int node, degree, place, number
    for node in range(graph.nodes):
        allow_interrupt(node)
        key[0], degree = graph.colours[node], graph.starts[node + 1] - graph.starts[node]
        memcpy(key + 1, graph.neighbours + graph.starts[node], degree * sizeof(int))
        if linked:
            place = degree + 1
            while place > 1 and key[place - 1] > node:
                key[place] = key[place - 1]
                place -= 1
            key[place] = node
        seen.owner = node
        number = seen.add(key, 1 + degree + linked)
        firsts[node] = seen.owners[number]
    return 0


cdef Graph without_twins(Graph graph, Numbering palette):
    """One node for each set of twins, with their number and kind in its colour; None if none."""
    cdef int nodes = graph.nodes, node, count
    cdef Buffer storage = Buffer()
    cdef int* firsts = room(storage, 4 * nodes)
    cdef int* names = firsts + nodes
    cdef int* members = names + nodes
    cdef int* sizes = members + nodes
    cdef int[3] key
    cdef int linked
    cdef Graph result
    for linked in range(2):
        find_twins(graph, linked, firsts)
        count = 0
        for node in range(nodes):
            names[node] = DROPPED
            if firsts[node] == node:
                members[count], names[node], sizes[count] = node, count, 0
                count += 1
            sizes[names[firsts[node]]] += 1
        if count < nodes:
            result = graph.induced(members, count, names)
            for node in range(count):
                key[0], key[1], key[2] = result.colours[node], sizes[node], linked
                result.colours[node] = palette.add(key, 3)
            return result
    return None


cdef int surroundings(Graph graph, int root, int* queue, int* marks, int* out) noexcept:
    """For the nearest layers around `root`: the next layer's size, and the arcs within this one.

    Hubs are passed by, since beyond them all nodes see the same. Returns how many numbers it wrote.
    `marks` must be 0, and is left so.
    """
    cdef int most_links = 4 * (graph.starts[root + 1] - graph.starts[root])
    cdef int done = 0, count = 1, layer = 1, length = 0, inside, end, arc, other, i
    queue[0], marks[root] = root, layer
    while done < count <= (NEIGHBOURS if layer == 2 else NEAR):
        end, inside = count, 0
        for i in range(done, end):
            for arc in range(graph.starts[queue[i]], graph.starts[queue[i] + 1]):
                other = graph.neighbours[arc]
                inside += marks[other] == layer
                if not marks[other] and graph.starts[other + 1] - graph.starts[other] <= most_links:
                    queue[count], marks[other] = other, layer + 1
                    count += 1
        out[length], out[length + 1] = count, inside
        done, layer, length = end, layer + 1, length + 2
    for i in range(count):
        marks[queue[i]] = 0
    return length


cdef bint split_by_surroundings(Graph graph, Numbering palette) except -1:
    """Add to the colours what short cycles say. True if nodes of one colour then differ.

    In a regular graph with few symmetries this gives 1-WL a start, which spares a long search.
    """
    cdef Buffer storage = Buffer()
    cdef int* queue = room(storage, 2 * graph.nodes)
    cdef int* marks = queue + graph.nodes
    cdef int[1 + 2 * NEAR] key
    cdef Numbering before = Numbering(), after = Numbering()
    cdef int node
    memset(marks, 0, graph.nodes * sizeof(int))
    for node in range(graph.nodes):
        PyErr_CheckSignals()
        key[0] = graph.colours[node]
        graph.colours[node] = palette.add(key, 1 + surroundings(graph, node, queue, marks, key + 1))
        before.add(key, 1)
        after.add(graph.colours + node, 1)
    return after.count > before.count
