package io.rrdma.reactor.client;

import io.rrdma.reactor.call.Requester.Waiter;
import io.rrdma.reactor.session.Session;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import java.util.Set;

/**
 * Says which connections a lane keeps, and which of them gets a call. For the loop's thread, apart
 * from {@code toString}, which names the addresses.
 */
interface Servers {
  interface Maker {
    Servers make(Lobby lobby, Listener listener);
  }

  interface Listener {
    /** There is to be one connection for each list, to any of its destinations. */
    void onWanted(Set<List<Destination>> wanted);

    /** A session that was added has stopped answering, or answers again. */
    void onUsableChanged();
  }

  /** Starts to tell the listener what is wanted. */
  void start();

  /** Ends that, and forgets the sessions. */
  void stop();

  void add(Session session);

  void remove(Session session);

  /** Whether a call would find a session now. */
  boolean isUsable();

  /** Takes a waiter that the lobby has no session of its own for, if there is one here. */
  default boolean place(Waiter waiter) {
    return false;
  }

  /** Whether more addresses are expected soon. */
  default boolean isSearching() {
    return false;
  }

  /** What keeps calls waiting, other than connections that fail. */
  default List<RdmaException> failures() {
    return List.of();
  }

  /** The server has answered a PING. */
  default void onPing(Session session) {}
}
