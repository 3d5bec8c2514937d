package io.rrdma.cm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.BlockingCalls;
import io.rrdma.verbs.engine.Location;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Finds the places that an address stands for. */
final class Locations {
  private static final Map<Address, CompletableFuture<List<Location>>> LOOK_UPS =
      new ConcurrentHashMap<>();

  private Locations() {}

  /**
   * Does not block. It joins a look-up that is under way, so that retries do not pile up threads.
   */
  static CompletableFuture<List<Location>> lookUp(Address address) {
    String host = address.host();
    if (address.scheme().equals(Address.SHM) || host.contains(":") || host.matches("[0-9.]+")) {
      return CompletableFuture.supplyAsync(() -> of(address), Runnable::run);
    }
    return LOOK_UPS.computeIfAbsent(
        address,
        _ ->
            CompletableFuture.supplyAsync(
                () -> {
                  try {
                    return of(address);
                  } finally {
                    LOOK_UPS.remove(address);
                  }
                },
                BlockingCalls.alone("rrdma-look-up")));
  }

  /** May ask the name service, and so may block. */
  static List<Location> of(Address address) {
    if (address.scheme().equals(Address.SHM)) {
      return List.of(new Location.Named(address.host()));
    }
    try {
      return Arrays.stream(InetAddress.getAllByName(address.host()))
          .<Location>map(ip -> new Location.Socket(new InetSocketAddress(ip, address.port())))
          .toList();
    } catch (UnknownHostException e) {
      throw new RdmaException(
          RdmaException.Reason.UNREACHABLE,
          "The host of " + address + " is unknown: check its spelling, or give its IP address",
          e);
    }
  }
}
