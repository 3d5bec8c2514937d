package io.rrdma.verbs.shm;

/** Decides when to look at a peer's ring, and how many of its records a poll takes. */
final class Intake {
  private static final int BYTES_PER_POLL = Layout.RING_BYTES / 4;

  private final Peer peer;
  private final RingReader reader;
  private final Router router;
  private final Holdoff holdoff = new Holdoff();

  /** Whether the last poll found nothing. */
  private boolean quiet;

  private boolean expecting;

  Intake(Peer peer) {
    this.peer = peer;
    reader = peer.reader;
    router = new Router(peer.port, peer, reader);
  }

  /** Notes a send that is likely to be answered at once. */
  void expectAnswer() {
    expecting = holdoff.onSent();
  }

  /** Returns 0 if there was no record. */
  int poll() {
    if (expecting) {
      return takeAnswer();
    }
    if (reader.look(0)) {
      return quiet ? takeOne() : takeMany();
    }
    if (!quiet) {
      quiet = true;
      release();
    }
    return 0;
  }

  /** Takes what the ring holds, but no more if its writer goes on. */
  void drain() {
    for (int left = Layout.RING_BYTES; left >= 0 && !peer.isClosed() && reader.hasRecord(); ) {
      left -= takeMany();
    }
  }

  /** Gives the writer the room of the records that were taken. */
  void release() {
    if (reader.release()) {
      peer.wake();
    }
  }

  private int takeAnswer() {
    expecting = false;
    if (!peer.port.device.hasOneActiveCarrier()) {
      return poll();
    }
    release();
    quiet = true;
    long late = holdoff.await();
    peer.writer.takeNextLines(late); // A store after the look would wait for the look's miss.
    boolean found = reader.look(late);
    holdoff.onLook(found);
    return found ? takeOne() : 0;
  }

  /**
   * After a quiet poll someone waits for this record, and a second is unlikely. So the look for
   * that, which can miss the cache, and the release of its room are left to the next poll.
   */
  private int takeOne() {
    quiet = false;
    int word = reader.word();
    if (!router.tryRoute(word)) {
      return takeMany();
    }
    reader.skip(Layout.wholePairs(Layout.HEADER + Layout.length(word)));
    return 1;
  }

  private int takeMany() {
    int bytes = 0;
    do {
      int word = reader.word();
      if (Layout.length(word) > Layout.MAX_PAYLOAD) {
        peer.onDamaged();
        return 1;
      }
      if (!router.tryRoute(word)) {
        router.route(word);
      }
      int recordBytes = Layout.recordBytes(word);
      reader.skip(recordBytes);
      bytes += recordBytes;
    } while (bytes < BYTES_PER_POLL && reader.hasRecord() && !peer.isClosed());
    release();
    return bytes;
  }
}
