package io.rrdma.transport.group;

import io.rrdma.cm.Address;
import io.rrdma.cm.CmEvent;
import io.rrdma.cm.CmId;
import io.rrdma.cm.CmListener;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.ConnectionRequest;
import io.rrdma.transport.Listener;
import io.rrdma.transport.RequestHandler;
import io.rrdma.transport.connection.Invitation;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps each request on the loop that listens until the application has answered. One that another
 * loop is to serve is then passed to that loop, which joins the listener for its first.
 */
final class RequestDesk implements Acceptor.Reception {
  private record Place(Berth berth, String scheme) {}

  private final RequestHandler handler;
  private final Map<Place, Annex> annexes = new ConcurrentHashMap<>();

  RequestDesk(RequestHandler handler) {
    this.handler = handler;
  }

  static Connection accept(ConnectionRequest request, Berth berth, ConnectionHandler handler) {
    return ((Waiting) request).accept(berth, handler);
  }

  @Override
  public void onRequest(Acceptor listener, Berth berth, CmEvent.ConnectRequest request) {
    request.id().onEvent(failed -> failed.id().close());
    handler.onRequest(new Waiting(listener, berth, request));
  }

  @Override
  public void onFailed(Listener listener, RdmaException cause) {
    handler.onListenerFailed(listener, cause);
  }

  private final class Waiting implements ConnectionRequest {
    private final Acceptor listener;
    private final Berth first;
    private final CmEvent.ConnectRequest request;
    private final CmId id;
    private final AtomicBoolean answered = new AtomicBoolean();

    Waiting(Acceptor listener, Berth first, CmEvent.ConnectRequest request) {
      this.listener = listener;
      this.first = first;
      this.request = request;
      id = request.id();
    }

    @Override
    public Address remoteAddress() {
      return id.remoteAddress();
    }

    @Override
    public Address localAddress() {
      return id.localAddress();
    }

    Connection accept(Berth berth, ConnectionHandler taker) {
      if (answered.getAndSet(true)) {
        throw new IllegalStateException("This request has been answered: accept or reject once");
      }
      var invitation =
          new Invitation(berth.home, listener.tls, taker, remoteAddress(), listener.bare);
      berth.loop.execute(() -> admit(berth, invitation));
      return invitation.connection();
    }

    @Override
    public void reject(RdmaException cause) {
      Objects.requireNonNull(cause, "cause");
      if (!answered.getAndSet(true)) {
        turnAway(cause);
      }
    }

    private void admit(Berth berth, Invitation invitation) {
      RdmaException refusal = invitation.open();
      if (refusal != null) {
        turnAway(refusal);
      } else if (id.state() != CmId.State.REQUESTED) {
        invitation.onClientGone();
      } else if (berth.loop.equals(first.loop)) {
        invitation.accept(request, listener.id);
      } else {
        passTo(berth, invitation);
      }
    }

    private void passTo(Berth berth, Invitation invitation) {
      try {
        Place place = new Place(berth, remoteAddress().scheme());
        Annex annex = annexes.computeIfAbsent(place, _ -> new Annex(listener, place));
        annex.expect(invitation);
        first.loop.execute(
            () -> {
              if (id.state() != CmId.State.REQUESTED) {
                invitation.onClientGone();
              } else {
                id.passTo(annex.share);
              }
            });
      } catch (RdmaException e) {
        invitation.connection().abort(e);
        turnAway(e);
      }
    }

    private void turnAway(RdmaException cause) {
      first.loop.runOrExecute(() -> first.reject(id, cause));
    }
  }

  /** Another loop's share of one engine, and the connections that wait there for their requests. */
  private static final class Annex {
    final CmListener share;
    private final Acceptor listener;
    private final Berth berth;
    private final Deque<Invitation> expected = new ArrayDeque<>();

    Annex(Acceptor listener, Place place) {
      this.listener = listener;
      berth = place.berth;
      share = listener.share(berth, place.scheme, this::onEvent);
    }

    void expect(Invitation invitation) {
      while (!expected.isEmpty() && !expected.getFirst().isOpen()) {
        expected.removeFirst();
      }
      expected.add(invitation);
    }

    /** On shm all clients of one loop have one address, and it does not matter which is which. */
    private void onEvent(CmEvent event) {
      if (event instanceof CmEvent.ConnectRequest request) {
        for (Iterator<Invitation> each = expected.iterator(); each.hasNext(); ) {
          Invitation next = each.next();
          if (next.isOpen()
              && next.connection().remoteAddress().equals(request.id().remoteAddress())) {
            each.remove();
            next.accept(request, listener.id);
            return;
          }
        }
        berth.reject(request.id(), new RdmaException(Reason.REJECTED, "The server has closed it"));
      }
    }
  }
}
