package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.RawMemory;
import io.rrdma.verbs.report.ErrorLog;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftInlet;
import io.rrdma.verbs.soft.SoftMessage;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.NoSuchFileException;
import org.agrona.collections.Int2ObjectHashMap;

/** Read-only mappings of the allocations that a peer has offered, for its {@link NamedWrites}. */
final class MappedSources {
  private static final int MOST_FILES = 1024;

  /** Small enough to stay in the first cache, so that the bytes cross memory only once. */
  private static final int STEP_BYTES = 4096;

  private static final ErrorLog ERRORS = new ErrorLog(MappedSources.class);

  private final Directory directory;
  private final PortAddress owner;
  private final ShmRing.Reader reader;
  private final Int2ObjectHashMap<Mapping> files = new Int2ObjectHashMap<>();
  private MemorySegment step = MemorySegment.NULL;

  MappedSources(Directory directory, PortAddress owner, ShmRing.Reader reader) {
    this.directory = directory;
    this.owner = owner;
    this.reader = reader;
  }

  /** Tells whether the file is mapped now. If not, its writes go on coming through the ring. */
  boolean map(int number) {
    if (files.size() == MOST_FILES || files.containsKey(number)) {
      return false;
    }
    try {
      step = step.byteSize() == 0 ? RawMemory.allocate(STEP_BYTES) : step;
      files.put(number, Mapping.openReadOnly(directory.memory(owner.process(), number)));
      return true;
    } catch (NoSuchFileException freed) {
      return false;
    } catch (IOException | RdmaException e) {
      ERRORS.report("A peer's memory cannot be mapped, so its writes are slower", e.toString());
      return false;
    }
  }

  void unmap(int number) {
    Mapping file = files.remove(number);
    if (file != null) {
      file.close();
    }
  }

  void close() {
    files.values().forEach(Mapping::close);
    files.clear();
  }

  /**
   * Places the bytes that a record names, and tells whether the queue pair took them. A writer
   * whose connection has ended may change its source at any moment, even while this thread is
   * stopped. So each step is read first, and placed only if the ticket still holds after that.
   */
  boolean place(SoftInlet inlet, MemorySegment lane, long at, int word) {
    int key = lane.get(JAVA_INT_UNALIGNED, at + Layout.KEY);
    int immediate = lane.get(JAVA_INT_UNALIGNED, at + Layout.IMMEDIATE);
    long address = lane.get(JAVA_LONG_UNALIGNED, at + Layout.ADDRESS);
    int span = lane.get(JAVA_INT_UNALIGNED, at + Layout.SPAN);
    int bytes = lane.get(JAVA_INT_UNALIGNED, at + NamedWrites.PART_BYTES);
    long offset = lane.get(JAVA_LONG_UNALIGNED, at + NamedWrites.FILE_OFFSET);
    int ticket = lane.get(JAVA_INT_UNALIGNED, at + NamedWrites.TICKET);
    Mapping file = files.get(lane.get(JAVA_INT_UNALIGNED, at + NamedWrites.FILE));
    if (file == null
        || bytes <= 0
        || bytes / NamedWrites.NAMED_PER_BYTE != Layout.length(word)
        || offset < 0
        || offset > file.memory.byteSize() - bytes) {
      inlet.refuse(SoftFault.BAD_REQUEST);
      return false;
    }
    for (int done = 0; done < bytes; done += STEP_BYTES) {
      int length = Math.min(STEP_BYTES, bytes - done);
      MemorySegment.copy(file.memory, offset + done, step, 0, length);
      if (!Tickets.stillHolds(reader, ticket)) {
        inlet.refuse(SoftFault.NO_ANSWER);
        return false;
      }
      int flags = Layout.flags(word) & (done + length == bytes ? ~0 : ~SoftMessage.LAST);
      if (!inlet.write(key, address + done, span - done, step, 0, length, flags, immediate)) {
        return false;
      }
    }
    return true;
  }
}
