package io.rrdma.transport.seal;

import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.flow.SendQueue;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.poll.Agenda;

/** Sees to it that what TLS itself has to say leaves, also when there is no message to carry it. */
public final class TlsVoice {
  /** A peer that asks for answers and takes none may not pile up more. */
  private static final int MOST_BACKLOG_BYTES = 1 << 20;

  private static final byte[] NOTHING = {};
  private static final byte[] BEAT = Frames.of(Frames.PADDING, NOTHING);

  final SealedLink link;
  final Agenda agenda;
  private final Sealer sealer;
  private final Credits credits;
  private final SendQueue sends;
  private boolean closeWanted;
  private long sealsAtTick;
  private long muteTicks;

  public TlsVoice(SealedLink link, Credits credits, SendQueue sends, Agenda agenda) {
    this.link = link;
    this.credits = credits;
    this.sends = sends;
    this.agenda = agenda;
    sealer = link.sealer;
  }

  /** Has TLS's close follow the frames that are queued. */
  public void close() {
    closeWanted = true;
  }

  /** When the turn's own sends are posted. */
  public void post() {
    if (closeWanted && !sends.hasUnposted()) {
      sealer.close();
    }
    if (sealer.backlogBytes() > 0) {
      link.postBacklog(credits);
      if (sealer.backlogBytes() > 0) {
        agenda.answer(false); // Room that comes free then brings another turn.
      } else if (agenda.hasRefused()) {
        agenda.onRoomMade();
      }
    }
  }

  /** Seals a heartbeat after so many ticks with no record, or a lost last one would go unseen. */
  public void onTick(long maxMuteTicks) {
    muteTicks = sealsAtTick == sealer.seals() ? muteTicks + 1 : 1;
    sealsAtTick = sealer.seals();
    if (muteTicks >= maxMuteTicks && sealer.backlogBytes() == 0) {
      sealer.seal(BEAT);
      agenda.flushLater();
    }
  }

  /** Takes the engine's answer to a record of the peer's. */
  void answer() {
    sealer.seal(NOTHING);
    if (sealer.backlogBytes() > MOST_BACKLOG_BYTES) {
      throw Frames.violation("it asks for new TLS keys, and does not take them");
    }
  }
}
