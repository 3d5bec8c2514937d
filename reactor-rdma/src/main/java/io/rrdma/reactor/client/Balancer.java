package io.rrdma.reactor.client;

import io.rrdma.reactor.call.Assignment;
import io.rrdma.reactor.call.Requester.Waiter;
import io.rrdma.reactor.client.Replica.Standing;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.session.Session;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps a connection to every replica, and gives each call to the better of two at random. */
final class Balancer implements Servers, Replica.Owner {
  /** How many replicas may refuse one call. More would multiply an overload. */
  private static final int MOST_TRIES = 3;

  /** One call's way through the replicas. */
  private final class Trip implements Assignment {
    private Replica replica;
    private List<Replica> refusers = List.of();
    private long startNs;
    private boolean timed;

    Trip(Replica first) {
      replica = first;
    }

    @Override
    public void onAnswered(boolean request) {
      replica.onAnswered();
      if (request) {
        timed = true;
        replica.pace.onAnswered(System.nanoTime() - startNs);
      }
    }

    @Override
    public void onEnded() {
      if (!timed) {
        timed = true;
        replica.pace.onUnanswered(System.nanoTime() - startNs);
      }
    }

    @Override
    public boolean onRefused(Failure refusal) {
      if (refusal.reason() == Reason.TIMED_OUT) {
        return false;
      }
      replica.onRefused(refusal.reason());
      refusers = Stream.concat(refusers.stream(), Stream.of(replica)).toList();
      return refusers.size() < MOST_TRIES && pick(refusers) != null;
    }
  }

  private final Roster roster;
  private final Backoff backoff;

  /** A task, since a replica's standing changes in the middle of a call's end. */
  private final ReadyTask tell;

  private final Map<Session, Replica> replicas = new LinkedHashMap<>();
  private List<Replica> ready = List.of();
  private List<Replica> resting = List.of();
  private List<Replica> silent = List.of();

  Balancer(Roster roster, Backoff backoff, Listener listener) {
    this.roster = roster;
    this.backoff = backoff;
    tell = ReadyTask.of(listener::onUsableChanged);
  }

  @Override
  public void start() {
    roster.start();
  }

  @Override
  public void stop() {
    roster.stop();
    replicas.values().forEach(Replica::onRemoved);
    replicas.clear();
    sort();
  }

  @Override
  public void add(Session session) {
    replicas.put(session, new Replica(session, backoff.fresh(), this));
    sort();
  }

  @Override
  public void remove(Session session) {
    Replica gone = replicas.remove(session);
    if (gone != null) {
      gone.onRemoved();
      sort();
    }
  }

  @Override
  public boolean isUsable() {
    return !ready.isEmpty() || !resting.isEmpty();
  }

  @Override
  public boolean place(Waiter waiter) {
    Trip trip = (Trip) waiter.assignment();
    Replica chosen = trip == null ? null : pick(trip.refusers);
    chosen = chosen == null ? pick(List.of()) : chosen;
    if (chosen == null) {
      return false;
    }
    if (trip == null) {
      trip = new Trip(chosen);
      waiter.assign(trip);
    }
    trip.replica = chosen;
    trip.startNs = System.nanoTime();
    chosen.onChosen();
    waiter.onSession(chosen.calls);
    return true;
  }

  @Override
  public boolean isSearching() {
    return roster.isSearching();
  }

  @Override
  public List<RdmaException> failures() {
    return Stream.concat(roster.failures(), silent.stream().map(Replica::silence)).toList();
  }

  @Override
  public void onPing(Session session) {
    Replica replica = replicas.get(session);
    if (replica != null) {
      replica.onHeard();
    }
  }

  @Override
  public boolean hasOthers() {
    return replicas.size() > 1 || roster.size() > 1;
  }

  @Override
  public boolean hasFreePlace() {
    return firstWithPlace(ready) != null;
  }

  @Override
  public void onStandingChanged(Replica replica) {
    sort();
    if (replica.standing() == Standing.SILENT) {
      replica.calls.moveUnsent();
    }
    replica.calls.loop().schedule(tell);
  }

  @Override
  public String toString() {
    return "%s with %d replicas ready%s%s"
        .formatted(
            roster, ready.size(), describe(", resting ", resting), describe(", silent ", silent));
  }

  private static String describe(String label, List<Replica> some) {
    return some.isEmpty() ? "" : label + some;
  }

  private @Nullable Replica pick(List<Replica> excluded) {
    List<Replica> among = without(ready, excluded);
    Replica chosen = betterOfTwo(among);
    if (chosen != null && !chosen.calls.takesCalls()) {
      return Objects.requireNonNullElse(firstWithPlace(among), chosen);
    }
    return chosen == null ? betterOfTwo(without(resting, excluded)) : chosen;
  }

  private static @Nullable Replica firstWithPlace(List<Replica> among) {
    for (Replica replica : among) {
      if (replica.calls.takesCalls()) {
        return replica;
      }
    }
    return null;
  }

  private static List<Replica> without(List<Replica> all, List<Replica> excluded) {
    if (excluded.isEmpty()) {
      return all;
    }
    List<Replica> left = new ArrayList<>(all);
    left.removeAll(excluded);
    return left;
  }

  private static @Nullable Replica betterOfTwo(List<Replica> among) {
    int count = among.size();
    if (count < 2) {
      return count == 0 ? null : among.getFirst();
    }
    ThreadLocalRandom random = ThreadLocalRandom.current();
    int index = random.nextInt(count);
    Replica one = among.get(index);
    Replica other = among.get((index + 1 + random.nextInt(count - 1)) % count);
    return one.beats(other) ? one : other;
  }

  private void sort() {
    ready = in(Standing.READY);
    resting = in(Standing.RESTING);
    silent = in(Standing.SILENT);
  }

  private List<Replica> in(Standing standing) {
    return replicas.values().stream().filter(replica -> replica.standing() == standing).toList();
  }
}
