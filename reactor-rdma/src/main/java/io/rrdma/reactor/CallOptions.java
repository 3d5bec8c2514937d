package io.rrdma.reactor;

import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.Metadata;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What goes with a call besides its messages. Immutable. */
public final class CallOptions {
  static final CallOptions NONE = new CallOptions(0, true, Map.of(), null);

  /** 0 if there is no timeout. */
  final long timeoutNs;

  final boolean inheritsDeadline;
  final byte[] encodedMetadata;
  final @Nullable Consumer<Map<String, String>> replyListener;
  private final Map<String, String> metadata;

  private CallOptions(
      long timeoutNs,
      boolean inheritsDeadline,
      Map<String, String> metadata,
      @Nullable Consumer<Map<String, String>> replyListener) {
    this.inheritsDeadline = inheritsDeadline;
    this.replyListener = replyListener;
    this.timeoutNs = timeoutNs;
    this.metadata = metadata;
    encodedMetadata = Metadata.encode(metadata);
  }

  public Optional<Duration> timeout() {
    return timeoutNs == 0 ? Optional.empty() : Optional.of(Duration.ofNanos(timeoutNs));
  }

  public Map<String, String> metadata() {
    return metadata;
  }

  /** Replaces the timeout. One that is not positive has run out, and fails the call unsent. */
  public CallOptions withTimeout(Duration timeout) {
    return new CallOptions(
        CallFrames.timeoutNs(timeout), inheritsDeadline, metadata, replyListener);
  }

  /** Drops the timeout, and any deadline that the call would inherit. */
  public CallOptions withoutTimeout() {
    return new CallOptions(0, false, metadata, replyListener);
  }

  /**
   * Adds or replaces an entry.
   *
   * @throws IllegalArgumentException if the entries take more than 16 KiB in all
   */
  public CallOptions withMetadata(String key, String value) {
    Map<String, String> more = new LinkedHashMap<>(metadata);
    more.put(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, "value"));
    return new CallOptions(
        timeoutNs, inheritsDeadline, Collections.unmodifiableMap(more), replyListener);
  }

  /** Adds a listener, as {@link Caller#onReplyMetadata} does. */
  public CallOptions onReplyMetadata(Consumer<Map<String, String>> listener) {
    Objects.requireNonNull(listener, "listener");
    return new CallOptions(
        timeoutNs,
        inheritsDeadline,
        metadata,
        replyListener == null ? listener : replyListener.andThen(listener));
  }
}
