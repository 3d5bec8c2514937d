package io.rrdma.transport;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmListener;
import io.rrdma.verbs.driver.ErrorLog;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** A listener, which has a share of its address on each loop. */
final class Acceptor implements Listener {
  private static final ErrorLog ERRORS = new ErrorLog(Listener.class);

  private record Share(Worker worker, CmListener listener) {}

  /** Tells this server from another that has the same port number on another host or engine. */
  final UUID id = UUID.randomUUID();

  private final List<Worker> workers;
  private final ConnectionHandler handler;
  private final List<Share> shares = new CopyOnWriteArrayList<>();

  Acceptor(List<Worker> workers, ConnectionHandler handler) {
    this.workers = workers;
    this.handler = handler;
  }

  /** Binds an address on one loop, and has the others join it. */
  CmListener bind(Worker first, Address address) {
    CmListener bound =
        first.threads.call(
            () -> first.manager.listen(address, first.settings.connectTimeout, requests(first)));
    add(first, bound);
    for (Worker other : workers) {
      if (!other.equals(first)) {
        on(other, () -> join(other, bound));
      }
    }
    return bound;
  }

  @Override
  public Address address() {
    return shares.getFirst().listener.address();
  }

  @Override
  public void close() {
    for (Share share : shares) {
      share.worker.listeners.remove(share.listener);
      on(share.worker, share.listener::close);
    }
  }

  @Override
  public String toString() {
    return "listener on " + address();
  }

  private void join(Worker worker, CmListener bound) {
    try {
      add(worker, worker.manager.join(bound, requests(worker)));
    } catch (RuntimeException e) {
      ERRORS.report("A loop cannot share a listener, and gets none of its connections", e);
    }
  }

  private void add(Worker worker, CmListener listener) {
    shares.add(new Share(worker, listener));
    worker.listeners.add(listener);
  }

  /** Makes a call to a loop's manager. One loop never waits for another. */
  private void on(Worker worker, Runnable call) {
    if (!worker.loop.inLoop() && workers.stream().anyMatch(w -> w.loop.inLoop())) {
      worker.loop.execute(call);
    } else {
      worker.threads.call(
          () -> {
            call.run();
            return true;
          });
    }
  }

  private Consumer<CmEvent> requests(Worker worker) {
    return event -> {
      if (event instanceof CmEvent.ConnectRequest request) {
        new LoopConnection(worker, request.id().remoteAddress(), true, handler)
            .opening.accept(request, id);
      }
    };
  }
}
