package io.rrdma.transport.connection;

import io.rrdma.transport.flow.Credits;
import io.rrdma.transport.flow.PoolReader;
import io.rrdma.transport.flow.SendQueue;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.poll.Agenda;

/** Sees to it that the peer hears from this end, by an empty send if there is no other. */
final class Speaker implements PoolReader.Voice {
  private final Credits credits;
  private final SendQueue sends;
  private final Agenda agenda;
  private final Loop loop;
  private final ReadyTask task = ReadyTask.of(this::speak);

  /** The count of sends that is owed. */
  private long owed;

  Speaker(Credits credits, SendQueue sends, Agenda agenda, Loop loop) {
    this.credits = credits;
    this.sends = sends;
    this.agenda = agenda;
    this.loop = loop;
  }

  /** Sends something when the turn ends, or as soon after as a credit allows. */
  void speak() {
    owed = credits.sends() + 1;
    agenda.flushLater();
  }

  boolean isOwing() {
    return credits.sends() < owed;
  }

  @Override
  public void speakNow() {
    speak();
    sends.postEmpty();
  }

  @Override
  public void speakSoon() {
    loop.schedule(task);
  }
}
