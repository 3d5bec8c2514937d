package io.rrdma.transport.flow;

import io.rrdma.verbs.RdmaException;
import org.agrona.DirectBuffer;

/** Takes what a peer's frames say. No method throws. */
public interface Receiver {
  void onMessage(int stream, DirectBuffer buffer, int offset, int length);

  void onDropped(int stream, RdmaException cause);

  void onFinish();

  /** Returns false if the peer cannot have a reason to say so yet. */
  boolean onFinished();

  void onFault(byte[] fault);
}
