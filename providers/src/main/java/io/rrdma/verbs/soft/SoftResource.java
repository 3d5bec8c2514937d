package io.rrdma.verbs.soft;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** A verbs object, which cannot be closed while another uses it. Close and create take the lock. */
abstract class SoftResource {
  final DeviceScheduler scheduler;
  int users;
  boolean closed;
  private final String kind;
  private final String kindsOfUsers;
  private final List<Runnable> cleanUps = new ArrayList<>();

  SoftResource(DeviceScheduler scheduler, String kind, String kindsOfUsers) {
    this.scheduler = scheduler;
    this.kind = kind;
    this.kindsOfUsers = kindsOfUsers;
  }

  public void close() {
    try (var _ = scheduler.lock()) {
      if (isOpen()) {
        checkUnused();
        destroy();
      }
    }
  }

  /** Adds to what closing does. The latest runs first. */
  final void atClose(Runnable cleanUp) {
    cleanUps.add(cleanUp);
  }

  /** Closes the object, whoever uses it. */
  final void destroy() {
    while (!cleanUps.isEmpty()) {
      cleanUps.removeLast().run();
    }
    closed = true;
  }

  /** Keeps another object open for as long as this one is. */
  final void use(SoftResource other) {
    other.users++;
    atClose(() -> other.users--);
  }

  /** Makes an object that keeps this one open. */
  final <T extends SoftResource> T create(Supplier<T> maker) {
    try (var _ = scheduler.lock()) {
      checkOpen();
      T made = maker.get();
      made.use(this);
      return made;
    }
  }

  final boolean isOpen() {
    return !closed && !scheduler.isClosed();
  }

  final void checkOpen() {
    if (!isOpen()) {
      throw new RdmaException(Reason.CLOSED, "The " + kind + " is closed");
    }
  }

  final void checkUnused() {
    if (users > 0) {
      throw new RdmaException(
          Reason.IN_USE, "The " + kind + " is still in use: close its " + kindsOfUsers + " first");
    }
  }
}
