package io.rrdma.verbs.shm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;

@JCStressTest
@Outcome(id = "2", expect = ACCEPTABLE, desc = "Each wake-up is written, by one thread at a time")
@State
public class PeerBellRaces {
  private int written;

  private final PeerBell bell =
      new PeerBell(
          MemorySegment.NULL,
          new WritableByteChannel() {
            @Override
            public int write(ByteBuffer bytes) {
              written += bytes.remaining();
              bytes.position(bytes.limit());
              return 1;
            }

            @Override
            public boolean isOpen() {
              return true;
            }

            @Override
            public void close() {}
          });

  @Actor
  public void caller() {
    bell.ring();
  }

  @Actor
  public void loop() {
    bell.ring();
  }

  @Arbiter
  public void count(I_Result result) {
    result.r1 = written;
  }
}
