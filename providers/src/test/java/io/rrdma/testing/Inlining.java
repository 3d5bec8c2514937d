package io.rrdma.testing;

import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.SendRequest;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Lets a software device send unregistered bytes inline as an adapter does, for one post. */
@SuppressWarnings("restricted")
final class Inlining implements AutoCloseable {
  private final ProtectionDomain domain;
  private final List<MemoryRegion> regions = new ArrayList<>();

  Inlining(ProtectionDomain domain) {
    this.domain = domain;
  }

  /** Returns the chain with a key that works in each inline send. */
  SendRequest register(SendRequest request) {
    if (request == null) {
      return null;
    }
    SendRequest rest = register(request.next());
    if (!request.isInline() || request.operation() != SendRequest.Operation.SEND) {
      return request.next(rest);
    }
    MemorySegment bytes = MemorySegment.ofAddress(request.address(0));
    regions.add(domain.register(bytes.reinterpret(request.length(0)), Set.of()));
    SendRequest copy =
        new SendRequest().send(request.id()).segment(regions.getLast(), 0, request.length(0));
    return (request.isSignalled() ? copy : copy.unsignalled()).inline().next(rest);
  }

  @Override
  public void close() {
    regions.forEach(MemoryRegion::close);
  }
}
