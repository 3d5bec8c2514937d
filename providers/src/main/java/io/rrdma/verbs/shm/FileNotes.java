package io.rrdma.verbs.shm;

import io.rrdma.verbs.engine.NamedFile;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells peers which file lies behind a key, in a note that lasts as long as the key. A note is only
 * a name: a peer opens the file with its own rights, or not at all.
 */
final class FileNotes {
  /** A shorter read crosses the ring in less time than it takes to open a file. */
  static final int MIN_READ_BYTES = 64 << 10;

  private final Directory directory;
  private final PortAddress port;
  private final Map<Integer, Path> byKey = new HashMap<>();
  private int lastNumber;

  FileNotes(Directory directory, PortAddress port) {
    this.directory = directory;
    this.port = port;
  }

  static NamedFile read(Path note) throws IOException {
    List<String> lines = Files.readAllLines(note);
    if (lines.size() != 2) {
      throw new IOException(note + " names no file");
    }
    return new NamedFile(Path.of(URI.create(lines.get(0))), lines.get(1));
  }

  /** Writes a note, and returns its number. */
  int add(int key, NamedFile file) throws IOException {
    Path note = directory.note(port, ++lastNumber);
    byKey.put(key, note);
    Files.write(note, List.of(file.path().toUri().toString(), file.identity()));
    directory.access().share(note);
    return lastNumber;
  }

  void remove(int key) {
    Path note = byKey.remove(key);
    if (note != null) {
      Directory.remove(note);
    }
  }
}
