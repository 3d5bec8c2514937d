package io.rrdma.verbs.shm;

import io.rrdma.verbs.engine.MappedFile;
import io.rrdma.verbs.engine.NamedFile;
import io.rrdma.verbs.soft.DeviceScheduler;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystemNotFoundException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Tells peers which file lies behind a mapping, in a note that lasts as long as the mapping. A note
 * is only a name: a peer opens the file with its own rights, or not at all.
 */
final class FileNotes {
  /** A shorter read crosses the ring in less time than it takes to open a file. */
  static final int MIN_READ_BYTES = 64 << 10;

  private static final long SWEEP_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);

  private final DeviceScheduler scheduler;
  private final Directory directory;
  private final PortAddress port;
  private final Map<MappedFile, Integer> numbers = new HashMap<>();
  private int lastNumber;
  private boolean watching;

  FileNotes(Port port) {
    scheduler = port.scheduler;
    directory = port.directory;
    this.port = port.address;
  }

  /** Where another user can write a note, it could name a file that only the reader may open. */
  static boolean areUsedIn(Directory directory) {
    return directory.access().group() == null;
  }

  static NamedFile read(Path note) throws IOException {
    List<String> lines = Files.readAllLines(note);
    if (lines.size() != 2) {
      throw new IOException(note + " names no file");
    }
    try {
      return new NamedFile(Path.of(URI.create(lines.get(0))), lines.get(1));
    } catch (IllegalArgumentException | FileSystemNotFoundException e) {
      throw new IOException(note + " names no file", e);
    }
  }

  /** The number of the mapping's note, which the first call writes. */
  int numberOf(MappedFile mapped) throws IOException {
    Integer known = numbers.get(mapped);
    if (known != null) {
      return known;
    }
    numbers.put(mapped, ++lastNumber);
    watch();
    Path note = directory.note(port, lastNumber);
    Files.write(note, List.of(mapped.file().path().toUri().toString(), mapped.file().identity()));
    return lastNumber;
  }

  void close() {
    List.copyOf(numbers.keySet()).forEach(this::remove);
  }

  private void watch() {
    if (!watching && !numbers.isEmpty()) {
      watching = true;
      scheduler.later(SWEEP_INTERVAL_NS, this::sweep);
    }
  }

  private void sweep() {
    numbers.keySet().stream()
        .filter(mapped -> !mapped.memory().scope().isAlive())
        .toList()
        .forEach(this::remove);
    watching = false;
    watch();
  }

  private void remove(MappedFile mapped) {
    Integer number = numbers.remove(mapped);
    if (number != null) {
      Directory.remove(directory.note(port, number));
    }
  }
}
