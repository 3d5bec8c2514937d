package io.rrdma.ratis.rpc;

import io.rrdma.reactor.CallException;
import io.rrdma.verbs.RdmaException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.util.List;
import java.util.function.Function;
import org.apache.ratis.protocol.exceptions.AlreadyClosedException;
import org.apache.ratis.protocol.exceptions.AlreadyExistsException;
import org.apache.ratis.protocol.exceptions.GroupMismatchException;
import org.apache.ratis.protocol.exceptions.LeaderSteppingDownException;
import org.apache.ratis.protocol.exceptions.ReadException;
import org.apache.ratis.protocol.exceptions.ReadIndexException;
import org.apache.ratis.protocol.exceptions.ReconfigurationInProgressException;
import org.apache.ratis.protocol.exceptions.ReconfigurationTimeoutException;
import org.apache.ratis.protocol.exceptions.ResourceUnavailableException;
import org.apache.ratis.protocol.exceptions.ServerNotReadyException;
import org.apache.ratis.protocol.exceptions.SetConfigurationException;
import org.apache.ratis.protocol.exceptions.StaleReadException;
import org.apache.ratis.protocol.exceptions.StateMachineException;
import org.apache.ratis.protocol.exceptions.StreamException;
import org.apache.ratis.protocol.exceptions.TimeoutIOException;
import org.apache.ratis.protocol.exceptions.TransferLeadershipException;
import org.apache.ratis.util.IOUtils;
import org.apache.ratis.util.JavaUtils;
import reactor.core.Exceptions;

/** Ratis decides by an exception's class whether to retry, so the class has to cross the wire. */
final class RatisFailures {
  private record Kind(Class<? extends IOException> type, Function<String, IOException> create) {}

  /** A call's status is the position here, from 1. Add only at the end. */
  private static final List<Kind> KINDS =
      List.of(
          new Kind(IOException.class, IOException::new),
          new Kind(AlreadyClosedException.class, AlreadyClosedException::new),
          new Kind(AlreadyExistsException.class, AlreadyExistsException::new),
          new Kind(GroupMismatchException.class, GroupMismatchException::new),
          new Kind(LeaderSteppingDownException.class, LeaderSteppingDownException::new),
          new Kind(ReadException.class, ReadException::new),
          new Kind(ReadIndexException.class, ReadIndexException::new),
          new Kind(
              ReconfigurationInProgressException.class, ReconfigurationInProgressException::new),
          new Kind(ReconfigurationTimeoutException.class, ReconfigurationTimeoutException::new),
          new Kind(ResourceUnavailableException.class, ResourceUnavailableException::new),
          new Kind(ServerNotReadyException.class, ServerNotReadyException::new),
          new Kind(SetConfigurationException.class, SetConfigurationException::new),
          new Kind(StaleReadException.class, StaleReadException::new),
          new Kind(StateMachineException.class, StateMachineException::new),
          new Kind(StreamException.class, StreamException::new),
          new Kind(TimeoutIOException.class, TimeoutIOException::new),
          new Kind(TransferLeadershipException.class, TransferLeadershipException::new));

  private RatisFailures() {}

  /** What a server fails with when Ratis has thrown. The text of a bug stays on the server. */
  static RuntimeException toStatus(Throwable thrown) {
    Throwable cause = JavaUtils.unwrapCompletionException(thrown);
    for (int i = KINDS.size() - 1; i > 0; i--) {
      if (KINDS.get(i).type().isInstance(cause)) {
        return new CallException(i + 1, String.valueOf(cause.getMessage()));
      }
    }
    return cause instanceof IOException
        ? new CallException(1, cause.toString())
        : Exceptions.propagate(cause);
  }

  /** What Ratis expects of a failed call, which for a failed connection is what a socket throws. */
  static IOException toRatis(Throwable failure) {
    if (!(failure instanceof RdmaException e)) {
      return IOUtils.asIOException(failure);
    }
    String message = String.valueOf(e.getMessage());
    if (e instanceof CallException call && call.status() > 0 && call.status() <= KINDS.size()) {
      return KINDS.get(call.status() - 1).create().apply(message);
    }
    IOException result =
        switch (e.reason()) {
          case NO_LISTENER, UNREACHABLE, REJECTED -> new ConnectException(message);
          case CONNECTION_LOST, CLOSED, DEVICE_FAILED, TLS_FAILED -> new SocketException(message);
          case TIMED_OUT -> new TimeoutIOException(message);
          default -> new IOException(message);
        };
    result.initCause(e);
    return result;
  }

  static boolean isTooLarge(Throwable failure) {
    return failure instanceof RdmaException e
        && e.reason() == RdmaException.Reason.MESSAGE_TOO_LARGE;
  }
}
