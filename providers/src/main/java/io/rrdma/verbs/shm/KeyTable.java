package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * The file in which a port lists the keys that peers may read by themselves: those of its {@link
 * SharedMemory} and of its {@link FileNotes}. An entry is valid while its key is in place, so a
 * reader looks at the key before and after.
 */
final class KeyTable {
  static final int NONE = -1;

  /** In place of an allocation's number: the entry has a note. No allocation has this number. */
  static final int NOTED = 0;

  private static final int KEY = 0;
  private static final int SCOPE = KEY + 4;
  private static final int FILE = SCOPE + 4;
  private static final int NOTE = FILE + 4;
  private static final int ADDRESS = NOTE + 4;
  private static final int LENGTH = ADDRESS + 8;
  private static final int FILE_ADDRESS = LENGTH + 8;
  private static final int ENTRY_BYTES = FILE_ADDRESS + 8;
  private static final int ENTRIES = 8192;
  private static final int PROBES = 16;
  static final int BYTES = ENTRIES * ENTRY_BYTES;

  private static final VarHandle INT = JAVA_INT.varHandle();

  final Mapping mapping;
  private final MemorySegment table;

  KeyTable(Mapping mapping) {
    this.mapping = mapping;
    table = mapping.memory;
  }

  /** Lists a key if there is room near its place. If not, the owner serves its reads. */
  void add(int key, int scope, MemorySegment memory, int file, int note, long fileAddress) {
    long at = search(key, 0);
    if (at != NONE) {
      table.set(JAVA_INT, at + SCOPE, scope);
      table.set(JAVA_INT, at + FILE, file);
      table.set(JAVA_INT, at + NOTE, note);
      table.set(JAVA_LONG, at + ADDRESS, memory.address());
      table.set(JAVA_LONG, at + LENGTH, memory.byteSize());
      table.set(JAVA_LONG, at + FILE_ADDRESS, fileAddress);
      INT.setRelease(table, at + KEY, key);
    }
  }

  void remove(int key) {
    long at = search(key, key);
    if (at != NONE) {
      INT.setVolatile(table, at + KEY, 0);
      VarHandle.fullFence();
    }
  }

  /** The entry that allows this read, or {@link #NONE}. */
  long find(int key, int scope, long address, int length) {
    long at = key == 0 ? NONE : search(key, key);
    if (at == NONE || table.get(JAVA_INT, at + SCOPE) != scope) {
      return NONE;
    }
    long offset = address - table.get(JAVA_LONG, at + ADDRESS);
    return offset >= 0 && offset <= table.get(JAVA_LONG, at + LENGTH) - length ? at : NONE;
  }

  int file(long entry) {
    return table.get(JAVA_INT, entry + FILE);
  }

  int note(long entry) {
    return table.get(JAVA_INT, entry + NOTE);
  }

  long offsetInFile(long entry, long address) {
    return address - table.get(JAVA_LONG, entry + FILE_ADDRESS);
  }

  /** Whether the entry was this key's during everything that the caller has read so far. */
  boolean stillHolds(long entry, int key) {
    VarHandle.fullFence();
    return (int) INT.getVolatile(table, entry + KEY) == key;
  }

  private long search(int key, int wanted) {
    for (int i = 0; i < PROBES; i++) {
      long at = (long) ENTRY_BYTES * ((key + i) & (ENTRIES - 1));
      if ((int) INT.getAcquire(table, at + KEY) == wanted) {
        return at;
      }
    }
    return NONE;
  }
}
