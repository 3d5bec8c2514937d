package io.rrdma.reactor.codec;

/**
 * A route as calls use it.
 *
 * @param label the route, for people
 * @param id what stands for its name on the wire
 */
public record RouteSpec<I, O>(
    String label, long id, MessageFormat<I> input, MessageFormat<O> output) {}
