package io.rrdma.netty.stream;

/** Work for the end of a poll. It runs once, however often it was asked for. */
public final class Duty {
  final Runnable action;
  boolean due;

  public Duty(Runnable action) {
    this.action = action;
  }
}
