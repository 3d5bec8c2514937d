package io.rrdma.netty.stream;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import java.time.Duration;
import java.util.function.Function;

/**
 * What a stream is opened with.
 *
 * @param connector makes its connection. A client's is called again for each attempt
 * @param windowBytes the size of its window, or 0 for one that adapts
 * @param silence how long the peer may give no sign of life
 * @param clientPort with {@code serverPort}, what a server tells its client
 */
public record StreamSetUp(
    Function<ConnectionHandler, Connection> connector,
    boolean accepted,
    int windowBytes,
    Duration silence,
    int clientPort,
    int serverPort) {}
