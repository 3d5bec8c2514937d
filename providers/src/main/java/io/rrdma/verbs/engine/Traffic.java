package io.rrdma.verbs.engine;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How one side's packets are marked and repeated. An engine ignores what it has no use for.
 *
 * @param typeOfService the IP type of service, or 0 to leave it to the host and the peer
 * @param ackTimeout how long to wait for an acknowledgement, or null for the engine's choice
 */
public record Traffic(int typeOfService, @Nullable Duration ackTimeout) {
  public static final Traffic DEFAULTS = new Traffic(0, null);
}
