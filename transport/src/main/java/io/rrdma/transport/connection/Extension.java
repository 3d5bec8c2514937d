package io.rrdma.transport.connection;

import io.rrdma.transport.flow.Inbound;
import io.rrdma.transport.flow.OwnWindow;
import io.rrdma.transport.flow.PeerWindow;
import io.rrdma.transport.flow.PoolReader;
import io.rrdma.transport.flow.PoolWriter;

/** How a connection carries more than its first window allows, if its two ends have a way. */
sealed interface Extension {
  /** Before the application is asked for more. */
  default void beforeProducing() {}

  /** When the turn's sends are posted, and its receives released. */
  default void afterPosting(Inbound inbound) {}

  void close();

  /** On shm, large messages pass through memory that the two ends share. */
  record Pools(PoolWriter writer, PoolReader reader) implements Extension {
    @Override
    public void beforeProducing() {
      writer.look();
    }

    @Override
    public void afterPosting(Inbound inbound) {
      writer.onTurnEnded();
    }

    @Override
    public void close() {
      writer.close();
      reader.close();
    }

    @Override
    public String toString() {
      return writer.toString();
    }
  }

  /** Elsewhere, each direction's window grows. */
  record Windows(OwnWindow own, PeerWindow peer, Speaker speaker) implements Extension {
    @Override
    public void afterPosting(Inbound inbound) {
      boolean changed = own.onReposted(inbound.isBehind());
      // To ask again while no credit allows the send would keep the loop from sleeping.
      if ((peer.advance() && !speaker.isOwing()) || changed) {
        speaker.speak();
      }
    }

    @Override
    public void close() {
      peer.close();
    }

    @Override
    public String toString() {
      return own.toString();
    }
  }
}
