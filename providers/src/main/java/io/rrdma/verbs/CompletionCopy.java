package io.rrdma.verbs;

import io.rrdma.verbs.Completion.Status;

record CompletionCopy(
    long id,
    Status status,
    Kind kind,
    int length,
    int queuePair,
    boolean hasImmediate,
    int immediate,
    int vendorError,
    int sourceQueuePair,
    int sourceLid,
    boolean hasRoutingHeader)
    implements Completion {}
