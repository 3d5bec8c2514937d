package io.rrdma.reactor.session;

import io.rrdma.reactor.RdmaEndpoint;
import io.rrdma.reactor.settings.Limits;
import io.rrdma.transport.ConnectionHandler;
import java.lang.reflect.Field;

/** What tests need of the inside of a server or a client. */
public final class Probe {
  private Probe() {}

  /** The session of an endpoint that has one. */
  public static Session session(RdmaEndpoint endpoint) {
    return group(endpoint).sessions.iterator().next();
  }

  public static Limits limits(RdmaEndpoint endpoint) {
    return group(endpoint).scope.limits();
  }

  public static ConnectionHandler events(RdmaEndpoint endpoint) {
    return group(endpoint).events;
  }

  /** Lets the session's next call skip so many ids. For its loop's thread. */
  public static void skipIds(Session session, int count) {
    try {
      Field lastId = field(session.calls(), "lastId");
      lastId.setInt(session.calls(), lastId.getInt(session.calls()) + 2 * count);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private static SessionGroup group(RdmaEndpoint endpoint) {
    try {
      return endpoint instanceof SessionGroup server
          ? server
          : (SessionGroup) field(endpoint, "lanes").get(endpoint);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private static Field field(Object owner, String name) throws NoSuchFieldException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
