package io.rrdma.testing;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** What one logger is given while this is open. */
public final class CapturedLog extends Handler implements AutoCloseable {
  public final List<LogRecord> records = new CopyOnWriteArrayList<>();
  private final Logger logger;
  private final Level level;

  public CapturedLog(Class<?> source) {
    logger = Logger.getLogger(source.getName());
    level = logger.getLevel();
    logger.setLevel(Level.ALL);
    logger.setUseParentHandlers(false);
    logger.addHandler(this);
  }

  /** The error that was logged with the id that a peer was told in this text. */
  public Throwable errorNamedIn(String text) {
    String id = text.replaceFirst("(?s).*see error (\\p{XDigit}{8}) .*", "$1");
    return records.stream()
        .filter(record -> record.getMessage().contains("(error " + id + ")"))
        .findFirst()
        .orElseThrow(() -> new AssertionError("The log has no error for: " + text))
        .getThrown();
  }

  @Override
  public void publish(LogRecord record) {
    records.add(record);
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    logger.removeHandler(this);
    logger.setUseParentHandlers(true);
    logger.setLevel(level);
  }
}
