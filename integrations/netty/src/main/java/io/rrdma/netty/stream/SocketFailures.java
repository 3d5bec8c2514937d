package io.rrdma.netty.stream;

import io.netty.channel.ConnectTimeoutException;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.net.UnknownHostException;

/** The library's failures as a socket's. Each has the library's as its cause. */
public final class SocketFailures {
  private SocketFailures() {}

  public static IOException ofConnect(RdmaException cause) {
    String message = cause.getMessage();
    return causedBy(
        cause,
        switch (cause.reason()) {
          case NO_LISTENER, REJECTED -> new ConnectException("Connection refused: " + message);
          case TIMED_OUT -> new ConnectTimeoutException("connection timed out: " + message);
          case UNREACHABLE ->
              cause.getCause() instanceof UnknownHostException
                  ? new UnknownHostException(message)
                  : new NoRouteToHostException(message);
          default -> new ConnectException(message);
        });
  }

  public static IOException ofBind(RdmaException cause) {
    String lead = cause.reason() == Reason.ADDRESS_IN_USE ? "Address already in use: " : "";
    return causedBy(cause, new BindException(lead + cause.getMessage()));
  }

  /** Frameworks know these by their very words. */
  public static IOException ofLoss(RdmaException cause) {
    return causedBy(
        cause,
        new SocketException(
            cause.reason() == Reason.TIMED_OUT ? "Connection timed out" : "Connection reset"));
  }

  private static IOException causedBy(RdmaException cause, IOException failure) {
    failure.initCause(cause);
    return failure;
  }
}
