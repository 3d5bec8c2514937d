package io.rrdma.reactor.client;

import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.session.Session;
import io.rrdma.transport.loop.Loop;
import io.rrdma.verbs.RdmaException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** A lane's dialers, one for each connection that it wants. For the loop's thread. */
final class Dialers {
  private final Loop loop;
  private final Backoff backoff;
  private final Dialer.Owner owner;
  private final Map<List<Destination>, Dialer> all = new LinkedHashMap<>();

  Dialers(Loop loop, Backoff backoff, Dialer.Owner owner) {
    this.loop = loop;
    this.backoff = backoff;
    this.owner = owner;
  }

  /** Stops the others, and returns the sessions that they had. */
  List<Session> retain(Set<List<Destination>> wanted) {
    List<Session> left = new ArrayList<>();
    for (List<Destination> known : List.copyOf(all.keySet())) {
      if (!wanted.contains(known)) {
        Session session =
            Objects.requireNonNull(all.remove(known)).stop(CallErrors.closed("connection"));
        if (session != null) {
          left.add(session);
        }
      }
    }
    return left;
  }

  /** Lists the new ones before any dials, so that an early failure is not taken for the last. */
  void add(Set<List<Destination>> wanted) {
    List<Dialer> added = new ArrayList<>();
    for (List<Destination> each : wanted) {
      if (!all.containsKey(each)) {
        added.add(new Dialer(loop, each, backoff.fresh(), owner));
        all.put(each, added.getLast());
      }
    }
    added.forEach(Dialer::dial);
  }

  void stop(RdmaException cause) {
    List<Dialer> stopping = List.copyOf(all.values());
    all.clear();
    stopping.forEach(dialer -> dialer.stop(cause));
  }

  boolean anyTrying() {
    return all.values().stream().anyMatch(Dialer::isTrying);
  }

  boolean anyInFirstRound() {
    return all.values().stream().anyMatch(dialer -> dialer.isTrying() && !dialer.hasFailed());
  }

  boolean allFailed() {
    return all.values().stream().allMatch(Dialer::hasFailed);
  }

  boolean allRefused() {
    return !all.isEmpty() && all.values().stream().allMatch(Dialer::wasRefused);
  }

  Stream<RdmaException> failures() {
    return all.values().stream().flatMap(dialer -> Stream.ofNullable(dialer.failure()));
  }
}
