# Ctrl-C during a nauty search.
#
# Python only notes a signal, and acts on it when control returns. So for the length of one search
# a handler of ours stands in, ends the search, and the signal is then passed on.
#
# nauty reads its kill request between the steps of a search. On thousands of nodes one step can
# take a minute, so the two slow kinds of step are also left by a jump. Elsewhere a jump is unsafe,
# since nauty may be inside malloc.

from libc.setjmp cimport sigjmp_buf, siglongjmp, sigsetjmp
from libc.signal cimport SIG_IGN, SIGINT
from libc.string cimport memset
from posix.signal cimport SA_NODEFER, sigaction, sigaction_t

cdef extern from "<pthread.h>" nogil:
    ctypedef size_t pthread_t
    pthread_t pthread_self()
    bint pthread_equal(pthread_t, pthread_t)

cdef extern from "<signal.h>" nogil:
    int pthread_kill(pthread_t, int)

ctypedef void (*Refine)(void*, int*, int*, int, int*, int*, void*, int*, int, int) noexcept nogil
ctypedef int (*TargetCell)(void*, int*, int*, int, int, int, int, int, int) noexcept nogil

cdef Refine refine = <Refine> address("refine")
cdef TargetCell target_cell = <TargetCell> address("targetcell")
cdef volatile int* kill_request = <int*> address("nauty_kill_request")
cdef volatile int may_jump = False
cdef pthread_t searcher
cdef sigjmp_buf way_out


cdef void on_interrupt(int number) noexcept nogil:
    if not pthread_equal(pthread_self(), searcher):  # any thread can receive a signal
        pthread_kill(searcher, number)
        return
    kill_request[0] = True
    if may_jump:
        siglongjmp(way_out, 1)


cdef void allow_jump(bint allowed) noexcept nogil:
    global may_jump
    may_jump = allowed
    if allowed and kill_request[0]:
        siglongjmp(way_out, 1)


cdef void stoppable_refine(
    void* graph, int* order, int* same_cell, int level, int* cells, int* counts, void* active,
    int* code, int words, int nodes,
) noexcept nogil:
    # With every node in a cell of its own, this only allocates the memory of both slow steps.
    cdef int discrete = nodes
    refine(graph, order, same_cell, level, &discrete, counts, active, code, words, nodes)
    allow_jump(words > 1)  # one word is quick, and its steps may allocate
    refine(graph, order, same_cell, level, cells, counts, active, code, words, nodes)
    allow_jump(False)


cdef int stoppable_target_cell(
    void* graph, int* order, int* same_cell, int level, int tc_level, int digraph, int hint,
    int words, int nodes,
) noexcept nogil:
    allow_jump(words > 1)
    cdef int cell = target_cell(
        graph, order, same_cell, level, tc_level, digraph, hint, words, nodes)
    allow_jump(False)
    return cell


cdef bint interrupted(void (*search)(void*) noexcept, void* argument) noexcept:
    """Run search(argument). True if SIGINT spoiled it; the usual handler then has the signal."""
    global searcher
    cdef sigaction_t ours, usual
    memset(&ours, 0, sizeof(ours))
    ours.sa_handler = on_interrupt
    ours.sa_flags = SA_NODEFER  # a jump out of the handler must not leave the signal blocked
    searcher = pthread_self()
    sigaction(SIGINT, &ours, &usual)
    if usual.sa_handler == SIG_IGN:
        sigaction(SIGINT, &usual, NULL)
    if not sigsetjmp(way_out, 0):
        search(argument)
    allow_jump(False)
    sigaction(SIGINT, &usual, NULL)
    if not kill_request[0]:
        return False
    kill_request[0] = False
    pthread_kill(searcher, SIGINT)
    return True
