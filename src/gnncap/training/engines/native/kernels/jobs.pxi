# The things to do with a loaded batch, each compiled once for every common width. The body's jobs
# run at the width of a state, and the heads' jobs at the width of `pooled`.
#
# A training step is Pooling, TrainingHeads and TrainingBody. Prediction is Pooling and Predicting.

cdef struct Pooling:
    bint batch_statistics  # whether batch norm uses the batch's own, or frozen ones

cdef struct TrainingHeads:
    Step step
    bint sampled  # whether only `candidates` are scored
    Candidates candidates
    double loss  # out: the batch's mean

cdef struct TrainingBody:
    Step step
    bint batch_statistics  # as in the Pooling before it

cdef struct Predicting:
    int* classes  # out: [graph, softmax]

ctypedef fused Job:  # Cython writes a function that takes a Job once for each of these
    Pooling
    TrainingHeads
    TrainingBody
    Predicting


cdef inline void train_heads_(TrainingHeads* job, const Net* net, Width width) noexcept nogil:
    """loss = F.cross_entropy(heads(pooled), targets); loss.backward(); heads_optimiser.step()

    Writes `pooled_gradient`.
    """
    cdef Head head
    cdef double loss = 0
    cdef int softmax
    clear_(net.pooled_gradient, net.batch.blocks * width.channels)
    for softmax in range(net.softmaxes):
        if job.sampled:
            gather_candidates(net, softmax, job.candidates, width)
            head = sampled_head(net, softmax, job.candidates, width)
        else:
            head = head_at(net, softmax, width)
        loss += cross_entropy(net, head, targets_at(net, softmax), width)
        cross_entropy_backward(net, head, targets_at(net, softmax), width)
        if job.sampled:
            adagrad(net, softmax, job.step, job.candidates, width)
    if not job.sampled:
        adam(net, job.step, Span(net.body_size, net.size), gradient_factor=1)
    job.loss = loss / net.batch.size


cdef inline void train_body(const TrainingBody* job, const Net* net, Width width) noexcept nogil:
    """pooled.backward(pooled_gradient); clip_grad_norm_(...); body_optimiser.step()"""
    body_backward(net, job.batch_statistics, width)
    adam(net, job.step, Span(0, net.body_size), clip_factor(net))


cdef inline void predict_(Predicting* job, const Net* net, Width width) noexcept nogil:
    """classes = head(pooled).argmax(dim=1), for each softmax"""
    cdef int softmax
    for softmax in range(net.softmaxes):
        best_classes(net, softmax, width, job.classes)


cdef inline void run_at_width_(Job* job, const Net* net, Width width) noexcept nogil:
    if Job is Pooling:
        body_forward(net, job.batch_statistics, width)
    elif Job is TrainingHeads:
        train_heads_(job, net, width)
    elif Job is TrainingBody:
        train_body(job, net, width)
    else:
        predict_(job, net, width)


# A function for each width: in a single large one, the compiler allots registers badly.

cdef void run_at_1_(Job* job, const Net* net) noexcept nogil:
    run_at_width_(job, net, Width(channels=1, tile=1))


cdef void run_at_2_(Job* job, const Net* net) noexcept nogil:
    run_at_width_(job, net, Width(channels=2, tile=2))


cdef void run_at_4_(Job* job, const Net* net) noexcept nogil:
    run_at_width_(job, net, Width(channels=4, tile=4))


cdef void run_at_8_(Job* job, const Net* net) noexcept nogil:
    run_at_width_(job, net, Width(channels=8, tile=TILE))


cdef void run_at_16_(Job* job, const Net* net) noexcept nogil:
    run_at_width_(job, net, Width(channels=16, tile=TILE))


cdef void run_at_any_(Job* job, const Net* net, int channels) noexcept nogil:
    run_at_width_(job, net, Width(channels=channels, tile=TILE))


cdef void run_(Job* job, const Net* net) noexcept nogil:
    """Do the job in the copy of the code that was made for its width."""
    cdef int channels = net.channels if Job is Pooling or Job is TrainingBody else net.features
    cdef unsigned callers_mode = float_mode()
    set_float_mode(callers_mode | FLUSH_DENORMALS)  # tiny probabilities would be slow
    if channels == 1:
        run_at_1_(job, net)
    elif channels == 2:
        run_at_2_(job, net)
    elif channels == 4:
        run_at_4_(job, net)
    elif channels == 8:
        run_at_8_(job, net)
    elif channels == 16:
        run_at_16_(job, net)
    else:
        run_at_any_(job, net, channels)
    set_float_mode(callers_mode)


def padded_width(width):
    """One that `run_` serves. Padding channels start at zero, get no gradient, and stay zero."""
    return width if width <= 2 else 4 if width <= 4 else round_up(width, TILE)
