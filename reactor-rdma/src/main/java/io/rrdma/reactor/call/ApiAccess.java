package io.rrdma.reactor.call;

import io.rrdma.reactor.CallException;
import io.rrdma.reactor.CallOptions;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.codec.RouteSpec;
import io.rrdma.reactor.frame.Failure;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What calls need of the API's classes, and applications have no use for. */
public interface ApiAccess {
  <I, O> RouteSpec<I, O> specOf(Route<I, O> route);

  Envelope envelopeOf(CallOptions options);

  /** Makes the error that a call has ended in. */
  CallException exception(Failure failure, Map<String, String> metadata, @Nullable Throwable cause);

  /** Whether the application made the error, to answer with. */
  boolean isAnswer(CallException error);
}
