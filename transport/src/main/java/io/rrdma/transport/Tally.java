package io.rrdma.transport;

/** One loop's running totals. Its thread adds with plain stores, and others read what they get. */
final class Tally {
  long messagesSent;
  long messagesReceived;
  long bytesSent;
  long bytesReceived;
  long operationsCompleted;
  long creditStalls;
  long messagesDropped;
  long connectionsOpened;
  long connectionsFailed;
  long connectionsRejected;

  void onSent(int length) {
    messagesSent++;
    bytesSent += length;
  }

  void onReceived(int length) {
    messagesReceived++;
    bytesReceived += length;
  }
}
