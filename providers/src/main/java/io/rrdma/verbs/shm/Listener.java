package io.rrdma.verbs.shm;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Location;
import io.rrdma.verbs.engine.Shares;
import io.rrdma.verbs.report.ErrorLog;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A bound name, or a share of one. */
final class Listener implements Connector.Binding {
  private static final ErrorLog ERRORS = new ErrorLog(Listener.class);

  final Port port;
  final String name;
  final Consumer<Connector.Request> requests;
  private final @Nullable Listener primary;
  private final Shares<Listener> shares = new Shares<>();
  private Consumer<RdmaException> observer = _ -> {};

  private volatile boolean closed;

  Listener(
      Port port, String name, Consumer<Connector.Request> requests, @Nullable Listener primary) {
    this.port = port;
    this.name = name;
    this.requests = requests;
    this.primary = primary;
  }

  void open() {
    if (primary == null) {
      Names.claim(port.workspace, name, port.address);
      port.upkeep.keep(port.directory.claim(name, port.address), this::claimAgain);
    }
    (primary == null ? this : primary).shares.add(this);
  }

  /** Whose turn it is to take a request. */
  Listener nextShare() {
    return shares.next();
  }

  boolean isOpen() {
    return !closed && (primary == null || primary.isOpen());
  }

  @Override
  public void dealBy(Supplier<Connector.@Nullable Binding> chooser) {
    shares.dealBy(chooser);
  }

  @Override
  public Location location() {
    return new Location.Named(name);
  }

  @Override
  public void onFailure(Consumer<RdmaException> observer) {
    this.observer = observer;
  }

  void fail(Reason reason, String why) {
    if (isOpen()) {
      String message = "The files of shm://" + name + " were deleted, and " + why;
      ERRORS.report("A listener has lost its name", message);
      close();
      observer.accept(new RdmaException(reason, message));
    }
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      port.device.locked(
          () -> {
            port.endpoints.remove(this);
            if (primary == null) {
              port.upkeep.forget(port.directory.claim(name, port.address));
            }
          });
      if (primary == null) {
        Names.release(port.directory, name, port.address);
      } else {
        primary.shares.remove(this);
      }
    }
  }

  private void claimAgain() {
    try {
      Names.claim(port.workspace, name, port.address);
    } catch (RdmaException e) {
      if (e.reason() != Reason.ADDRESS_IN_USE) {
        throw e;
      }
      fail(e.reason(), "another server has taken the name: stop that one, and listen again");
    }
  }
}
