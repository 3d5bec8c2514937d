package io.rrdma.transport.link;

import io.rrdma.transport.poll.Agenda;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One connection's claim on {@link SharedReceives}. No buffer is set aside for it, so a window
 * grows by a larger promise alone, and its wide receives have the usual size.
 */
public final class PromisedReceives extends Receives {
  private final SharedReceives shared;
  private final Drain drain;
  private final WideBuffers.Supply supply;
  private final Agenda agenda;
  private final Ledger ledger;
  private final int window;
  private final int mostWide;
  private final int bufferBytes;
  private int posted;
  private int limit;
  private int wide;

  /** How many wide receives the budget is charged with, since a pause copies as many sends. */
  private int charged;

  public PromisedReceives(BufferLink.Gear gear, SharedReceives shared, Drain drain) {
    this.shared = shared;
    this.drain = drain;
    supply = gear.supply();
    agenda = gear.agenda();
    ledger = gear.ledger();
    window = gear.shape().window();
    mostWide = gear.shape().mostWide();
    bufferBytes = gear.pool().bufferBytes;
  }

  @Override
  public int posted() {
    return posted;
  }

  @Override
  public int wide() {
    return wide;
  }

  @Override
  public void growTo(int count, int bytes) {
    int more = Math.min(count, mostWide) - charged;
    if (more > 0 && supply.promise((long) more * bufferBytes)) {
      charged += more;
      shared.expect(charged);
    }
    wide = charged;
    agenda.flushLater();
  }

  @Override
  public void limitWide(int count) {
    limit = count;
  }

  @Override
  public void giveUp() {
    wide = 0;
  }

  @Override
  public void trim() {
    if (charged > 0 && wide == 0 && posted <= window) {
      supply.promise((long) -charged * bufferBytes);
      charged = 0;
    }
  }

  @Override
  int slabBytes() {
    return 0;
  }

  @Override
  int onReceived(int slot) {
    ledger.receiveCompletions++;
    posted--;
    return shared.offsetOf(slot);
  }

  @Override
  void onFailed() {}

  @Override
  UnsafeBuffer newest() {
    return shared.newest();
  }

  @Override
  int repost() {
    int count = Math.max(0, (wide > 0 ? Math.min(wide, limit) : window) - posted);
    posted += count;
    return count;
  }

  @Override
  boolean areOver() {
    return drain.start();
  }
}
