package io.rrdma.reactor.client;

import io.rrdma.cm.Address;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the addresses that a client is given into replicas, and follows their names. A look-up that
 * fails leaves a name's last answer standing. For the loop's thread, apart from {@code toString}.
 */
final class Roster {
  private static final class Name {
    List<InetAddress> ips = List.of();
    @Nullable RdmaException failure;
    boolean asking;
  }

  private final Loop loop;
  private final Discovery discovery;
  private final Servers.Listener listener;
  private final long intervalNs;
  private final long patienceNs;
  private final LoopTimer refresh;
  private final LoopTimer patience;
  private final ReadyTask update = ReadyTask.of(this::update);
  private Map<String, Name> names = new HashMap<>();
  private List<Address> given = List.of();
  private int size;
  private boolean running;

  /** Whether a source or a name that has said nothing so far counts as failed. */
  private boolean overdue;

  Roster(Loop loop, Discovery discovery, Settings settings, Servers.Listener listener) {
    this.loop = loop;
    this.discovery = discovery;
    this.listener = listener;
    intervalNs = settings.get(EndpointSettings.LOOK_UP_INTERVAL).toNanos();
    patienceNs = settings.get(EndpointSettings.SETUP_TIMEOUT).toNanos();
    refresh = loop.timer(this::lookUpAll);
    patience = loop.timer(this::onOverdue);
    discovery.onChange(() -> loop.schedule(update));
  }

  void start() {
    running = true;
    overdue = false;
    patience.set(patienceNs);
    loop.schedule(update); // Not now, or a call that is retried at once could hold the loop.
  }

  void stop() {
    running = false;
    refresh.cancel();
    patience.cancel();
    names = new HashMap<>();
  }

  int size() {
    return size;
  }

  boolean isSearching() {
    return running
        && !overdue
        && (given.isEmpty()
            ? discovery.failure() == null
            : names.values().stream().anyMatch(name -> name.ips.isEmpty() && name.failure == null));
  }

  Stream<RdmaException> failures() {
    if (given.isEmpty()) {
      return Stream.of(
          Objects.requireNonNullElseGet(
              discovery.failure(), () -> unanswered("Discovery has given no address yet")));
    }
    return names.entrySet().stream()
        .filter(name -> name.getValue().ips.isEmpty())
        .map(
            name ->
                Objects.requireNonNullElseGet(
                    name.getValue().failure,
                    () -> unanswered("The look-up of " + name.getKey() + " has no answer yet")));
  }

  @Override
  public String toString() {
    return discovery.addresses().toString();
  }

  private static RdmaException unanswered(String text) {
    return new RdmaException(Reason.TIMED_OUT, text);
  }

  private void update() {
    if (!running) {
      return;
    }
    given = discovery.addresses();
    Map<String, Name> before = names;
    names = new HashMap<>();
    for (Address address : given) {
      if (Resolver.hasName(address) && !names.containsKey(address.host())) {
        Name known = before.get(address.host());
        Name name = known == null ? new Name() : known;
        names.put(address.host(), name);
        if (known == null) {
          lookUp(address.host(), name);
        }
      }
    }
    publish();
  }

  private void lookUpAll() {
    names.forEach(this::lookUp);
  }

  private void lookUp(String host, Name name) {
    if (!refresh.isSet()) {
      refresh.set(intervalNs);
    }
    if (!name.asking) {
      var _ =
          Resolver.lookUp(host).whenCompleteAsync((ips, error) -> onAnswer(name, ips, error), loop);
      name.asking = true;
    }
  }

  private void onAnswer(Name name, @Nullable List<InetAddress> ips, @Nullable Throwable error) {
    name.asking = false;
    if (ips != null) {
      name.ips = ips;
    } else if (error != null) {
      name.failure =
          RdmaException.of(
              error instanceof CompletionException
                  ? Objects.requireNonNullElse(error.getCause(), error)
                  : error);
    }
    if (names.containsValue(name)) {
      publish();
    }
  }

  private void onOverdue() {
    boolean searched = isSearching();
    overdue = true;
    if (searched) {
      publish();
    }
  }

  /** An address that is listed twice, under whatever names, is one replica. */
  private void publish() {
    Map<Address, Destination> found = new LinkedHashMap<>();
    for (Address address : given) {
      Name name = Resolver.hasName(address) ? names.get(address.host()) : null;
      if (name == null) {
        found.putIfAbsent(address, Destination.of(address));
      } else {
        for (InetAddress ip : name.ips) {
          found.computeIfAbsent(
              Resolver.at(address, ip), resolved -> new Destination(resolved, address.host()));
        }
      }
    }
    size = found.size();
    Set<List<Destination>> wanted = new LinkedHashSet<>();
    found.values().forEach(destination -> wanted.add(List.of(destination)));
    listener.onWanted(wanted);
  }
}
