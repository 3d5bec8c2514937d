package io.rrdma.reactor.client;

import io.rrdma.cm.Address;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.settings.EndpointSettings;
import io.rrdma.transport.settings.Settings;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.util.retry.Retry;

/**
 * The addresses that a client was last given. A source that fails, ends or has nothing usable
 * leaves them as they are, since replicas that answer are better than none. Any thread may call.
 */
final class Discovery {
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final Disposable.Swap subscription = Disposables.swap();
  private volatile List<Address> addresses;
  private volatile @Nullable RdmaException failure;

  Discovery(List<Address> first) {
    addresses = first;
  }

  /** Subscribes on this thread, and again after each failure. */
  void follow(
      Publisher<? extends Collection<String>> source, Settings settings, CallErrors errors) {
    Retry again =
        Retry.backoff(Long.MAX_VALUE, settings.get(EndpointSettings.MIN_BACKOFF))
            .maxBackoff(settings.get(EndpointSettings.MAX_BACKOFF))
            .transientErrors(true);
    subscription.update(
        Flux.from(source)
            .doOnNext(texts -> onList(texts, errors))
            .doOnError(error -> onError(error, errors))
            .doOnComplete(this::onComplete)
            .retryWhen(again)
            .subscribe(null, error -> onError(error, errors)));
  }

  /** The listener is run after each change, on the source's thread. */
  void onChange(Runnable listener) {
    listeners.add(listener);
  }

  List<Address> addresses() {
    return addresses;
  }

  /** Why there are no addresses, or null if the source has said nothing. */
  @Nullable RdmaException failure() {
    return failure;
  }

  void close() {
    subscription.dispose();
  }

  private void onList(Collection<String> texts, CallErrors errors) {
    List<Address> parsed = new ArrayList<>();
    RdmaException problem = new RdmaException(Reason.UNREACHABLE, "Discovery lists no address");
    for (String text : texts) {
      try {
        parsed.add(Address.parse(text));
      } catch (RdmaException malformed) {
        errors.report("Discovery gave an address that is left out", malformed);
        problem = malformed;
      }
    }
    if (parsed.isEmpty()) {
      fail(problem);
    } else {
      addresses = List.copyOf(parsed);
      listeners.forEach(Runnable::run);
    }
  }

  private void onError(Throwable error, CallErrors errors) {
    errors.report("Discovery failed, so the client keeps its last addresses", error);
    fail(new RdmaException(Reason.UNREACHABLE, "Discovery failed: " + error, error));
  }

  private void onComplete() {
    if (failure == null) {
      fail(new RdmaException(Reason.UNREACHABLE, "Discovery ended and gave no address"));
    }
  }

  private void fail(RdmaException cause) {
    if (addresses.isEmpty()) {
      failure = cause;
      listeners.forEach(Runnable::run);
    }
  }
}
