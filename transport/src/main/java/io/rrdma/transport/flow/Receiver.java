package io.rrdma.transport.flow;

import io.rrdma.verbs.RdmaException;
import org.agrona.DirectBuffer;

/** Takes a peer's messages. No method throws. */
public interface Receiver {
  void onMessage(int stream, DirectBuffer buffer, int offset, int length);

  void onDropped(int stream, RdmaException cause);
}
