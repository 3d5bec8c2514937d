package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class RingTest {
  private final MemorySegment lane = Arena.ofAuto().allocate(Layout.LANE_BYTES, 4096);
  private final ShmRing.Writer writer = new ShmRing.Writer(lane);
  private final ShmRing.Reader reader = new ShmRing.Reader(lane);

  @Test
  void payloadOfAnEarlierLapNeverPassesForAStamp() {
    SplittableRandom random = new SplittableRandom(1);
    while (writer.position < Layout.FIRST_POSITION + 4L * Layout.RING_BYTES) {
      int word = Layout.word(Layout.PLAIN_SEND, 0, random.nextInt(1000));
      assertTrue(writer.hasRoom(Layout.recordBytes(word)));
      for (int line = Layout.LINE; line < Layout.recordBytes(word); line += Layout.LINE) {
        lane.set(
            JAVA_INT,
            writer.next() + line,
            Layout.stamp(writer.position + line + Layout.RING_BYTES));
      }
      writer.publish(word, Layout.ends(0, 0));

      assertTrue(reader.hasRecord());
      reader.skip(Layout.recordBytes(word));
      reader.release();
      assertFalse(reader.hasRecord());
    }
  }

  @Test
  void aWriterThatWaitsIsWokenBeforeTheRingIsEmpty() {
    int word = Layout.word(Layout.PLAIN_SEND, 0, 100);
    while (writer.hasRoom(Layout.recordBytes(word))) {
      writer.publish(word, Layout.ends(0, 0));
    }
    writer.setFlag(Layout.WRITER_WAITING, true);
    do {
      assertTrue(reader.hasRecord());
      reader.skip(Layout.recordBytes(word));
    } while (!reader.release());
    assertTrue(writer.hasRoom(Layout.MAX_RECORD));
  }

  @Test
  void theEndsOfALaneTouchNothingOfItOnceDetached() {
    writer.detach();
    reader.detach();
    writer.publish(Layout.word(Layout.PLAIN_SEND, 0, 100), Layout.ends(1, 2));
    reader.skip(Layout.LINE);
    reader.release();
    reader.setFlag(Layout.READER_ASLEEP, true);
    assertEquals(-1, lane.mismatch(Arena.ofAuto().allocate(Layout.LANE_BYTES)));
  }

  @Test
  void aSleepingReaderIsWokenOnce() {
    assertFalse(writer.mustWakeReader());
    reader.setFlag(Layout.READER_ASLEEP, true);
    assertTrue(writer.mustWakeReader());
    assertFalse(writer.mustWakeReader());
  }
}
