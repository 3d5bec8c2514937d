package io.rrdma.cm;

import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * What happens to a {@link CmId}. Each id ends in exactly one of {@link Rejected}, {@link Failed}
 * and {@link Disconnected}, unless it is closed first, and must then be closed. Events come on the
 * manager's thread, never from inside the call that causes them, and their handler must not block.
 */
public sealed interface CmEvent {
  CmId id();

  /** The device is known: create the queue pair, post its receives, and connect. */
  record Resolved(CmId id) implements CmEvent {}

  /** A peer asks to connect. The new id is the handler's, to accept or reject. */
  record ConnectRequest(CmId id, ConnectParameters parameters) implements CmEvent {}

  /**
   * The queue pair can send. A receive may complete before this event.
   *
   * @param parameters on the connecting side, the listener's answer
   */
  record Established(CmId id, ConnectParameters parameters) implements CmEvent {}

  /** The listener said no. InfiniBand and RoCE pad the private data with zeros. */
  @SuppressWarnings("ArrayRecordComponent") // The handler owns the array.
  record Rejected(CmId id, byte[] privateData) implements CmEvent {}

  /** The connection could not be set up. */
  record Failed(CmId id, RdmaException cause) implements CmEvent {}

  /**
   * The connection ended, and its queue pair is in state {@code ERROR}. Completions of earlier
   * receives may still wait to be polled.
   *
   * @param cause null if the engine knows of no fault
   */
  record Disconnected(CmId id, @Nullable RdmaException cause) implements CmEvent {}
}
