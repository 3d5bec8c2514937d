package io.rrdma.verbs;

import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Picks an entry of a port's GID table by what it is, since indices have holes and change. A null
 * criterion matches any entry. Among several, RoCE v2 and then a routable address come first. No
 * InfiniBand GID is an IP address, so leave the address out there.
 */
public record GidChoice(
    @Nullable InetAddress address,
    GidEntry.@Nullable Type type,
    @Nullable String networkInterface) {

  /** The best of these entries that matches. */
  public Optional<GidEntry> among(List<GidEntry> entries) {
    return entries.stream()
        .filter(entry -> address == null || entry.gid().equals(Gid.of(address)))
        .filter(entry -> type == null || entry.type() == type)
        .filter(
            entry ->
                networkInterface == null
                    || entry.networkInterface().equals(networkInterface.strip()))
        .min(
            Comparator.comparing((GidEntry entry) -> entry.type() != GidEntry.Type.ROCE_V2)
                .thenComparing(entry -> entry.gid().mac().isPresent())
                .thenComparingInt(GidEntry::index));
  }

  /**
   * Tells {@code listener} the choice now, and again on the device's event thread whenever a change
   * of the port's table changes it.
   */
  public Device.Registration follow(
      Device device, int port, Consumer<Optional<GidEntry>> listener) {
    AtomicReference<@Nullable Optional<GidEntry>> told = new AtomicReference<>();
    Runnable choose =
        () -> {
          synchronized (told) {
            Optional<GidEntry> now = among(device.gids(port));
            if (!now.equals(told.getAndSet(now))) {
              listener.accept(now);
            }
          }
        };
    Device.Registration registration =
        device.onEvent(
            event -> {
              if (event.type() == DeviceEvent.Type.GID_CHANGE && event.port() == port) {
                choose.run();
              }
            });
    try {
      choose.run();
    } catch (RuntimeException e) {
      registration.close();
      throw e;
    }
    return registration;
  }
}
