package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

public final class RingRaces {
  private static final int WORD = Layout.word(Layout.PLAIN_SEND, 0, Integer.BYTES);

  private RingRaces() {}

  /** The two ends of an empty lane. */
  static class Lane {
    /** Cleared and used in turn. Twice as many as the states that stress/races asks for. */
    private static final MemorySegment[] POOL = new MemorySegment[512];

    private static int taken;

    final MemorySegment memory = take();
    final ShmRing.Writer writer = new ShmRing.Writer(memory);
    final ShmRing.Reader reader = new ShmRing.Reader(memory);

    private static synchronized MemorySegment take() {
      int index = taken++ & (POOL.length - 1);
      if (POOL[index] == null) {
        POOL[index] = Arena.global().allocate(Layout.LANE_BYTES, Layout.RING);
      }
      POOL[index].asSlice(0, Layout.RING).fill((byte) 0);
      POOL[index].asSlice(Layout.offset(Layout.FIRST_POSITION), 2L * Layout.LINE).fill((byte) 0);
      return POOL[index];
    }
  }

  @JCStressTest
  @Outcome(
      id = {"-1", "42"},
      expect = ACCEPTABLE,
      desc = "A record is seen whole or not yet")
  @State
  public static class PublishAgainstRead {
    private final Lane lane = new Lane();

    @Actor
    public void writer() {
      lane.memory.set(JAVA_INT, lane.writer.next() + Layout.HEADER, 40);
      lane.writer.publish(WORD, Layout.ends(2, 0));
    }

    @Actor
    public void reader(I_Result result) {
      long at = lane.reader.next();
      result.r1 =
          lane.reader.hasRecord()
              ? lane.memory.get(JAVA_INT, at + Layout.HEADER)
                  + lane.memory.get(JAVA_INT, at + Layout.ENDS)
              : -1;
    }
  }

  @JCStressTest
  @Outcome(
      id = {"true, false", "false, true", "true, true"},
      expect = ACCEPTABLE,
      desc = "The writer wakes the reader, or the reader sees the record")
  @State
  public static class PublishAgainstSleep {
    private final Lane lane = new Lane();

    @Actor
    public void writer(ZZ_Result result) {
      lane.writer.publish(WORD, Layout.ends(0, 0));
      result.r1 = lane.writer.mustWakeReader();
    }

    @Actor
    public void reader(ZZ_Result result) {
      lane.reader.setFlag(Layout.READER_ASLEEP, true);
      VarHandle.fullFence(); // As a peer does before its last look.
      result.r2 = lane.reader.hasRecord();
    }
  }

  @JCStressTest
  @Outcome(
      id = {"true, false", "false, true", "true, true"},
      expect = ACCEPTABLE,
      desc = "The reader wakes the writer, or the writer sees the room")
  @State
  public static class ReleaseAgainstWait {
    private final Lane lane = new Lane();

    @Actor
    public void reader(ZZ_Result result) {
      lane.reader.skip(Layout.RING_BYTES / 2);
      result.r1 = lane.reader.release();
    }

    /** Asking for more than the empty ring holds stands in for filling it. */
    @Actor
    public void writer(ZZ_Result result) {
      lane.writer.setFlag(Layout.WRITER_WAITING, true);
      result.r2 = lane.writer.hasRoom(Layout.RING_BYTES + Layout.LINE);
    }
  }
}
