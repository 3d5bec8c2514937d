package io.rrdma.verbs;

record CompletionCopy(
    long id,
    Status status,
    Kind kind,
    int length,
    int queuePair,
    boolean hasImmediate,
    int immediate,
    int vendorError)
    implements Completion {}
