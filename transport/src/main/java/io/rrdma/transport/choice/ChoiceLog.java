package io.rrdma.transport.choice;

import io.rrdma.cm.Address;
import io.rrdma.transport.Connection;
import java.lang.System.Logger;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Logs which engine a bare address led to: once, and again only if that changes. Any thread. */
public final class ChoiceLog {
  private static final int MOST_REMEMBERED = 4096;

  private final Map<Address, String> engines = new ConcurrentHashMap<>();

  public ChoiceLog() {}

  void record(Address bare, String engine, String reason) {
    if (engines.size() > MOST_REMEMBERED) {
      engines.clear();
    }
    if (!engine.equals(engines.put(bare, engine))) {
      System.getLogger(Connection.class.getName())
          .log(Logger.Level.INFO, "Using " + engine + " for " + bare + ", because " + reason);
    }
  }
}
