package io.rrdma.reactor.settings;

import io.rrdma.transport.Connection;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/** Keeps a client's credentials off a network that could read them. */
public final class ClearText {
  private ClearText() {}

  /**
   * Why the credentials may not be sent on this connection, or null if they may. The engine that
   * was really chosen counts. A loopback address counts as a network, since a proxy may be behind
   * it.
   */
  public static @Nullable RdmaException refusal(Settings client, Connection connection) {
    if (connection.usesTls()
        || connection.engine().equals("shm")
        || client.get(EndpointSettings.CREDENTIALS).isEmpty()
        || client.get(EndpointSettings.CLEAR_TEXT_CREDENTIALS)) {
      return null;
    }
    return new RdmaException(
        RdmaException.Reason.TLS_FAILED,
        "The credentials would go to %s in clear text, so they were not sent: use TLS, or on a network that you trust set rrdma.client.clearTextCredentials"
            .formatted(connection.remoteAddress()));
  }
}
