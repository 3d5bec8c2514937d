package io.rrdma.verbs.shm;

import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.DeviceScheduler;
import io.rrdma.verbs.soft.SoftMessage;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Read-only mappings of another port's key table and allocations, and its noted files. */
final class PeerMemory {
  private static final long EVICTION_INTERVAL_NS = TimeUnit.SECONDS.toNanos(1);
  private static final ErrorLog ERRORS = new ErrorLog(PeerMemory.class);

  private record File(int number, Mapping mapping) {}

  private final DeviceScheduler scheduler;
  private final Directory directory;
  private final PortAddress owner;
  private final List<File> files = new ArrayList<>();
  private final PeerFiles noted;
  private @Nullable KeyTable keys;
  private boolean unreadable;
  private boolean watching;

  PeerMemory(DeviceScheduler scheduler, Directory directory, PortAddress owner) {
    this.scheduler = scheduler;
    this.directory = directory;
    this.owner = owner;
    noted = new PeerFiles(scheduler, directory, owner);
  }

  boolean lists(SoftMessage read, int scope) {
    KeyTable table = keys();
    if (table == null) {
      return false;
    }
    long entry = table.find(read.key, scope, read.address, read.length);
    return entry != KeyTable.NONE
        && (table.file(entry) != KeyTable.NOTED || noted.serves(table.note(entry), read.length));
  }

  /** Copies the bytes, and tells whether the key allowed that from start to end. */
  boolean read(SoftMessage read, int scope) {
    KeyTable table = keys();
    if (table == null) {
      return false;
    }
    long entry = table.find(read.key, scope, read.address, read.length);
    if (entry == KeyTable.NONE) {
      return false;
    }
    int number = table.file(entry);
    long offset = table.offsetInFile(entry, read.address);
    if (number == KeyTable.NOTED) {
      MemorySegment sink = read.sink();
      FileChannel source = noted.get(table.note(entry));
      return sink != null
          && source != null
          && table.stillHolds(entry, read.key)
          && PeerFiles.read(source, offset, sink)
          && table.stillHolds(entry, read.key);
    }
    Mapping file = table.stillHolds(entry, read.key) ? file(number) : null;
    if (file == null) {
      return false;
    }
    read.fill(file.memory, offset);
    return table.stillHolds(entry, read.key);
  }

  void close() {
    unreadable = true;
    files.forEach(file -> file.mapping.close());
    files.clear();
    noted.close();
    if (keys != null) {
      keys.mapping.close();
      keys = null;
    }
  }

  private @Nullable KeyTable keys() {
    if (keys == null && !unreadable) {
      Mapping mapping = map(directory.keys(owner));
      keys = mapping == null ? null : new KeyTable(mapping);
    }
    return keys;
  }

  private @Nullable Mapping file(int number) {
    for (int i = 0; i < files.size(); i++) {
      if (files.get(i).number == number) {
        return files.get(i).mapping;
      }
    }
    Mapping mapping = unreadable ? null : map(directory.memory(owner.process(), number));
    if (mapping != null) {
      files.add(new File(number, mapping));
      watch();
    }
    return mapping;
  }

  private @Nullable Mapping map(Path path) {
    try {
      return Mapping.openReadOnly(path);
    } catch (NoSuchFileException freed) {
      return null;
    } catch (IOException e) {
      unreadable = true;
      ERRORS.report("A peer's memory cannot be mapped, so it must serve reads", e.toString());
      return null;
    }
  }

  /** A mapping keeps its pages, so let go of the files that their owner has freed. */
  private void watch() {
    if (!watching && !files.isEmpty()) {
      watching = true;
      scheduler.later(EVICTION_INTERVAL_NS, this::evict);
    }
  }

  private void evict() {
    for (File file : List.copyOf(files)) {
      if (Files.notExists(directory.memory(owner.process(), file.number))) {
        files.remove(file);
        file.mapping.close();
      }
    }
    watching = false;
    watch();
  }
}
