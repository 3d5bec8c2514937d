package io.rrdma.verbs;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An open adapter, or a software engine's stand-in for one. */
public interface Device extends AutoCloseable {
  /** Ends the delivery of events to one listener. */
  interface Registration extends AutoCloseable {
    @Override
    void close();
  }

  String name();

  DeviceAttributes attributes();

  boolean supports(Capability capability);

  /** Throws {@link UnsupportedCapabilityException} unless the device has the capability. */
  default void require(Capability capability) {
    if (!supports(capability)) {
      throw new UnsupportedCapabilityException(name(), capability);
    }
  }

  /** Queries a port's present state. Ports are numbered from 1. */
  PortAttributes port(int number);

  /** Queries the entries of a port's GID table that are in use. */
  List<GidEntry> gids(int port);

  ProtectionDomain allocateProtectionDomain();

  /** Allocates a protection domain that has a {@link ProtectionDomain#shortNumber}. */
  default ProtectionDomain allocateShortProtectionDomain() {
    throw new UnsupportedCapabilityException(name(), Capability.SHORT_DOMAIN_NUMBERS);
  }

  /**
   * Opens the XRC domain of a file, which all who open that file on this device share. It lasts
   * until the last of them closes it or exits.
   *
   * @param file an existing, writable file, or null for a private domain, which needs {@code
   *     CREATE}
   */
  default XrcDomain openXrcDomain(@Nullable Path file, XrcDomain.Mode mode) {
    throw new UnsupportedCapabilityException(name(), Capability.XRC);
  }

  /** How this device's queues have been posted to, and what memory they hold. */
  default QueueStatistics queueStatistics() {
    throw new UnsupportedCapabilityException(name(), Capability.QUEUE_STATISTICS);
  }

  /**
   * Creates a completion queue with room for at least {@code entries} completions.
   *
   * @param onNotification runs once for each {@link CompletionQueue#arm} that fires, on any thread
   *     and possibly inside a call to this device: it should only wake the thread that polls
   */
  CompletionQueue createCompletionQueue(int entries, Runnable onNotification);

  /**
   * Passes each later asynchronous event to {@code listener}, already acknowledged. The listener
   * runs on the device's event thread and must not block. The last event is {@link
   * DeviceEvent.Type#CLOSED}.
   */
  Registration onEvent(Consumer<DeviceEvent> listener);

  /** Closes the device. One that a connection manager opened is closed by that manager alone. */
  @Override
  void close();
}
