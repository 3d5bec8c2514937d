package io.rrdma.reactor;

import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.Metadata;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** What goes with a call besides its messages. Immutable. */
public final class CallOptions {
  static final CallOptions NONE = new CallOptions(0, Map.of());

  /** 0 if there is no timeout. */
  private final long timeoutNs;

  final byte[] encodedMetadata;
  private final Map<String, String> metadata;

  private CallOptions(long timeoutNs, Map<String, String> metadata) {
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
    return new CallOptions(CallFrames.timeoutNs(timeout), metadata);
  }

  /**
   * Adds or replaces an entry.
   *
   * @throws IllegalArgumentException if the entries take more than 16 KiB in all
   */
  public CallOptions withMetadata(String key, String value) {
    Map<String, String> more = new LinkedHashMap<>(metadata);
    more.put(Objects.requireNonNull(key, "key"), Objects.requireNonNull(value, "value"));
    return new CallOptions(timeoutNs, Collections.unmodifiableMap(more));
  }
}
