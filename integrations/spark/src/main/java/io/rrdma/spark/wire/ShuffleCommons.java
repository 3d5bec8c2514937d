package io.rrdma.spark.wire;

import io.rrdma.transport.Transport;
import java.time.Duration;
import java.util.concurrent.Executor;

/**
 * What an executor's connections share.
 *
 * @param workers where all that may block is done, which is chiefly the use of files
 * @param timeout how long a peer may owe an answer
 */
public record ShuffleCommons(
    Transport transport,
    Executor workers,
    Membership membership,
    Duration timeout,
    Figures figures,
    ReadPause pause) {}
