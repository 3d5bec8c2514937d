package io.rrdma.transport.flow;

/** One loop's running totals. Its thread adds with plain stores, and others read what they get. */
public final class Tally {
  public long messagesSent;
  public long messagesReceived;
  public long bytesSent;
  public long bytesReceived;
  public long operationsCompleted;
  public long creditStalls;
  public long messagesDropped;
  public long connectionsOpened;
  public long connectionsFailed;
  public long connectionsRejected;

  public Tally() {}

  void onSent(int length) {
    messagesSent++;
    bytesSent += length;
  }

  public void onReceived(int length) {
    messagesReceived++;
    bytesReceived += length;
  }
}
