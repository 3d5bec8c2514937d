package io.rrdma.transport.memory;

import io.rrdma.transport.link.Ledger;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.SerialCalls;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes and frees objects of one device, one call after another.
 *
 * @param where runs the calls, which is off the loop if they block
 */
public record Control(PollingLoop loop, SerialCalls calls, Executor where, Ledger ledger) {
  /** Makes the call, and in a later turn gives {@code then} its failure or null. */
  public void submit(Runnable call, Consumer<@Nullable RdmaException> then) {
    calls.submit(where, call, then);
  }
}
