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
final class ShmListener implements Connector.Binding {
  private static final ErrorLog ERRORS = new ErrorLog(ShmListener.class);

  final PortAddress address;
  final Directory directory;
  final String name;
  final Consumer<Connector.Request> requests;
  private final Port port;
  private final @Nullable ShmListener primary;
  private final Consumer<ShmListener> onClosed;
  private final Shares<ShmListener> shares;
  private Consumer<RdmaException> observer = _ -> {};
  private volatile boolean closed;

  /** Claims the name, or joins the {@code primary} that has it. */
  ShmListener(
      Port port,
      String name,
      Consumer<Connector.Request> requests,
      @Nullable ShmListener primary,
      Consumer<ShmListener> onClosed) {
    this.name = name;
    this.requests = requests;
    this.primary = primary;
    this.onClosed = onClosed;
    this.port = port;
    address = port.address;
    directory = port.directory;
    shares = primary == null ? new Shares<>() : primary.shares;
    if (primary == null) {
      Names.claim(port, name);
      port.keep(directory.claim(name, address), this::claimAgain);
    }
    shares.add(this);
  }

  /** Whose turn it is to take a request. */
  ShmListener nextShare() {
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
      onClosed.accept(this);
      if (primary == null) {
        port.withdraw(directory.claim(name, address));
      } else {
        shares.remove(this);
      }
    }
  }

  private void claimAgain() {
    try {
      Names.claim(port, name);
    } catch (RdmaException e) {
      if (e.reason() != Reason.ADDRESS_IN_USE) {
        throw e;
      }
      fail(e.reason(), "another server has taken the name: stop that one, and listen again");
    }
  }
}
