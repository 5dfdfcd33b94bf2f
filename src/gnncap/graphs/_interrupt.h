/* Ctrl-C during a nauty search.
 *
 * Python only notes a signal, and acts on it when control returns. So for the length of one search
 * a handler of ours stands in, ends the search, and the signal is then passed on.
 *
 * nauty reads its kill request between the steps of a search. On thousands of nodes one step can
 * take a minute, so the two slow kinds of step are also left by a jump. Elsewhere a jump is unsafe,
 * since nauty may be inside malloc.
 */

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

typedef void (*Refine)(void *, int *, int *, int, int *, int *, void *, int *, int, int);
typedef int (*TargetCell)(void *, int *, int *, int, int, int, int, int, int);

/* Set by the importing module, to the symbols of nauty. */
static Refine nauty_refine;
static TargetCell nauty_target_cell;
static volatile int *kill_request;

static pthread_t searcher;
static sigjmp_buf way_out;
static volatile sig_atomic_t may_jump;

static void on_interrupt(int number) {
    if (!pthread_equal(pthread_self(), searcher)) { /* any thread can receive a signal */
        pthread_kill(searcher, number);
        return;
    }
    *kill_request = 1;
    if (may_jump) siglongjmp(way_out, 1);
}

static void allow_jump(int words) {
    may_jump = words > 1; /* one word is quick, and its steps may allocate */
    if (*kill_request) siglongjmp(way_out, 1);
}

static void stoppable_refine(void *graph, int *order, int *same_cell, int level, int *cells,
                             int *counts, void *active, int *code, int words, int nodes) {
    /* With every node in a cell of its own, this only allocates the memory of both slow steps. */
    int discrete = nodes;
    nauty_refine(graph, order, same_cell, level, &discrete, counts, active, code, words, nodes);
    allow_jump(words);
    nauty_refine(graph, order, same_cell, level, cells, counts, active, code, words, nodes);
    may_jump = 0;
}

static int stoppable_target_cell(void *graph, int *order, int *same_cell, int level, int tc_level,
                                 int digraph, int hint, int words, int nodes) {
    allow_jump(words);
    int cell =
        nauty_target_cell(graph, order, same_cell, level, tc_level, digraph, hint, words, nodes);
    may_jump = 0;
    return cell;
}

/* Run search(argument). Return 1 if SIGINT spoiled it; its usual handler then has the signal. */
static int interrupted(void (*search)(void *), void *argument) {
    /* SA_NODEFER: a jump out of the handler must not leave the signal blocked. */
    struct sigaction ours = {.sa_handler = on_interrupt, .sa_flags = SA_NODEFER}, usual;
    sigemptyset(&ours.sa_mask);
    searcher = pthread_self();
    sigaction(SIGINT, &ours, &usual);
    if (usual.sa_handler == SIG_IGN) sigaction(SIGINT, &usual, NULL);
    if (!sigsetjmp(way_out, 0)) search(argument);
    may_jump = 0;
    sigaction(SIGINT, &usual, NULL);
    if (!*kill_request) return 0;
    *kill_request = 0;
    raise(SIGINT);
    return 1;
}
