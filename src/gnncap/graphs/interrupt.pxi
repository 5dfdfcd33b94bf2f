# Ctrl-C during a nauty search.
#
# Python only notes a signal, and acts on it when control returns. So for the length of one search
# a handler of ours stands in, asks nauty to stop, and the signal is then passed on.

from libc.signal cimport SIG_IGN, SIGINT, raise_
from libc.string cimport memset
from posix.signal cimport sigaction, sigaction_t

cdef volatile int* kill_request = <int*> address("nauty_kill_request")


cdef void on_interrupt(int number) noexcept nogil:
    kill_request[0] = True


cdef bint interrupted(void (*search)(void*) noexcept, void* argument) noexcept:
    """Run search(argument). True if SIGINT spoiled it; the usual handler then has the signal."""
    cdef sigaction_t ours, usual
    memset(&ours, 0, sizeof(ours))
    ours.sa_handler = on_interrupt
    sigaction(SIGINT, &ours, &usual)
    if usual.sa_handler == SIG_IGN:
        sigaction(SIGINT, &usual, NULL)
    search(argument)
    sigaction(SIGINT, &usual, NULL)
    if not kill_request[0]:
        return False
    kill_request[0] = False
    raise_(SIGINT)
    return True
