package io.rrdma.cli.qualify;

import io.rrdma.cli.console.CommandFailure;
import io.rrdma.transport.Access;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.verbs.RdmaException;

/**
 * A key must open no more than was granted, and nothing once it is revoked. A refusal ends its
 * connection, so the listener is asked about the memory on another.
 */
final class RefusalChecks {
  /** Enough to wrap around the 8 bits by which many adapters tell a key's uses apart. */
  private static final int NEW_GRANTS = 300;

  private static final int BYTES = 4096;
  private static final long THEIRS = 3;
  private static final long OURS = 4;

  private final Circuit main;
  private final Circuit circuit;
  private final Region local;

  RefusalChecks(Circuit main, Circuit circuit) {
    this.main = main;
    this.circuit = circuit;
    local = circuit.station.allocate(BYTES);
  }

  String rights() {
    RemoteRegion key = provenGrant(Access.READ);
    var forged = new RemoteRegion(key.address(), key.length(), key.key(), Access.READ_WRITE);
    return "a write to a range for reading was " + refusedWrite(forged, key);
  }

  String revoked() {
    RemoteRegion key = provenGrant(Access.READ_WRITE);
    circuit.tell(Order.REVOKE, true);
    Filling.put(local, OURS);
    String refusal = refused("A read with a revoked key", () -> read(key));
    Station.require(Filling.mismatch(local, THEIRS) >= 0, "A revoked key gave the bytes away");
    requireUntouched();
    return "a read with a revoked key was " + refusal;
  }

  /** Grants the same range again and again. If the old grant comes back, it is tried right then. */
  String reused() {
    RemoteRegion old = provenGrant(Access.READ_WRITE);
    RemoteRegion live;
    int grants = 0;
    do {
      circuit.tell(Order.REVOKE, true);
      live = Visit.grant(circuit, BYTES, THEIRS, Access.READ_WRITE);
    } while (++grants < NEW_GRANTS && !revives(live, old));
    try {
      return "after %d new grants of its range, a write with a revoked key was %s"
          .formatted(grants, refusedWrite(old, live));
    } catch (CommandFailure e) {
      throw new CommandFailure(
          "With a key that was revoked %d grants ago: %s".formatted(grants, e.getMessage()), e);
    }
  }

  /** A key may come back, as long as it does so for other addresses. */
  private static boolean revives(RemoteRegion live, RemoteRegion old) {
    return live.key() == old.key() && Math.abs(live.address() - old.address()) < BYTES;
  }

  /** A refusal proves nothing unless the key has worked. */
  private RemoteRegion provenGrant(Access access) {
    RemoteRegion key = Visit.grant(circuit, BYTES, THEIRS, access);
    read(key);
    Station.require(Filling.mismatch(local, THEIRS) < 0, "The grant gave the wrong bytes");
    return key;
  }

  /** A write may complete before it arrives, but a read that follows it may not. */
  private String refusedWrite(RemoteRegion key, RemoteRegion valid) {
    Filling.put(local, OURS);
    String refusal =
        refused(
            "The write",
            () -> {
              var _ = circuit.operate(() -> circuit.connection.write(key, 0, local, 0, BYTES, 0));
              read(valid);
            });
    requireUntouched();
    return refusal;
  }

  private void read(RemoteRegion key) {
    var _ = circuit.operate(() -> circuit.connection.read(key, 0, local, 0, BYTES, 0));
  }

  private String refused(String what, Runnable attempt) {
    Station.require(!circuit.isOver(), "The connection ended before the key was tried");
    try {
      attempt.run();
    } catch (RdmaException e) {
      // An iWARP device only drops the connection. Any other reason is no refusal.
      if (e.reason() != RdmaException.Reason.ACCESS_DENIED
          && e.reason() != RdmaException.Reason.CONNECTION_LOST) {
        throw e;
      }
      circuit.close();
      return "refused (" + e.reason() + ")";
    }
    throw new CommandFailure(what + " was not refused");
  }

  private void requireUntouched() {
    Station.require(Visit.holds(main, circuit.seat, THEIRS), "The listener's memory was changed");
  }
}
