package io.rrdma.reactor;

/**
 * What each subscription to a call's publisher does.
 *
 * @param kind the frame that opens the call
 * @param input the request, or for a duplex call the publisher of the requests
 */
record CallPlan<I, O>(
    CallTarget target, CallOptions options, int kind, Route<I, O> route, Object input) {}
