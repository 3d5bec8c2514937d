package io.rrdma.cm;

import io.rrdma.verbs.Device;
import io.rrdma.verbs.engine.Endpoint;

/** What an endpoint says about itself, copied so that any thread may read it at any later time. */
record Route(
    Endpoint endpoint,
    Device device,
    int port,
    boolean controlCallsBlock,
    Address local,
    Address remote) {

  static Route of(String scheme, Endpoint endpoint) {
    return new Route(
        endpoint,
        endpoint.device(),
        endpoint.port(),
        endpoint.controlCallsBlock(),
        Address.of(scheme, endpoint.local()),
        Address.of(scheme, endpoint.remote()));
  }
}
