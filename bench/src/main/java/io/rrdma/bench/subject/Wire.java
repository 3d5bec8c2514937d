package io.rrdma.bench.subject;

import org.agrona.DirectBuffer;

/** One end of a connection that its thread polls. */
public interface Wire {
  /** Takes the messages that {@link #poll} finds. */
  interface Receiver {
    void onMessage(DirectBuffer buffer, int offset, int length);
  }

  /** Sends the payload of that number, or returns false if there is no room for now. */
  boolean send(long number);

  /** Sends a message that just arrived back, or returns false if there is no room for now. */
  boolean echo(DirectBuffer buffer, int offset, int length);

  void poll();
}
