package io.rrdma.transport.link;

import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import java.util.Arrays;

/** A loop's scratch work requests, of which its connections make one chain at a time. */
public final class Requests {
  private final SendRequest[] sends;
  private final ReceiveRequest[] receives;

  public Requests(int longestChain) {
    sends = new SendRequest[longestChain];
    receives = new ReceiveRequest[longestChain];
    Arrays.setAll(sends, _ -> new SendRequest());
    Arrays.setAll(receives, _ -> new ReceiveRequest());
  }

  int longestChain() {
    return sends.length;
  }

  /** The request at a place in the chain, linked behind the one that was described before it. */
  public SendRequest send(int place) {
    if (place > 0) {
      sends[place - 1].next(sends[place]);
    }
    return sends[place];
  }

  ReceiveRequest receive(int place) {
    if (place > 0) {
      receives[place - 1].next(receives[place]);
    }
    return receives[place];
  }
}
