package io.rrdma.verbs.iwarp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.iwarp.wire.FpduWriter;
import io.rrdma.verbs.iwarp.wire.Frames;
import io.rrdma.verbs.iwarp.wire.Sequences;
import io.rrdma.verbs.soft.SoftRegion;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Payloads that are written from where they lie, wherever the socket's room ends. */
@Tag("host")
class GatheredOutputTest {
  private static final int[] LENGTHS = {41, 8, 2, 63};
  private static final int COPIED = 1;

  @AutoClose private final Rig rig = new Rig();
  private final SoftRegion source = (SoftRegion) rig.memory.readOnly;
  private final Output.Shared shared = new Output.Shared(1024);
  private final ByteArrayOutputStream expected = new ByteArrayOutputStream();
  private final List<Integer> payloadEnds = new ArrayList<>();
  private FakeSocket socket;
  private Output output;

  @Test
  void aSourceComesBackWithItsLastByteAndTheStreamIsThatOfCopies() {
    for (int step = 1; step < 250; step++) {
      gather(step);
      int returned = 0;
      do {
        while (output.gaps.takeWritten()) {
          returned++;
        }
        assertEquals(
            payloadEnds.stream().filter(end -> end <= socket.written.size()).count(), returned);
        new Output(shared, new FakeSocket()).writer().staging().memory().fill((byte) -1);
        socket.room = step;
        output.writeBacklog();
      } while (returned < payloadEnds.size() || !output.backlog.isEmpty());
      assertArrayEquals(expected.toByteArray(), socket.written.toByteArray(), "step " + step);
    }
  }

  @Test
  void onceTheGapsAreFilledTheSourceMayChange() {
    for (int room = 0; room < 250; room++) {
      gather(room);
      output.fillGaps();
      assertTrue(output.gaps.isEmpty());
      source.memory().fill((byte) 0);
      socket.room = Integer.MAX_VALUE;
      output.writeBacklog();
      assertArrayEquals(expected.toByteArray(), socket.written.toByteArray(), "room " + room);
    }
  }

  /** Flushes some Sends to a new socket that has this much room. */
  private void gather(int room) {
    socket = new FakeSocket();
    socket.room = room;
    output = new Output(shared, socket);
    expected.reset();
    payloadEnds.clear();
    Frames frames = new Frames();
    Sequences sent = new Sequences();
    FpduWriter out = output.writer();
    for (int i = 0; i < LENGTHS.length; i++) {
      byte[] payload = new byte[LENGTHS[i]];
      new Random(i).nextBytes(payload);
      if (i == COPIED) {
        MemorySegment.copy(
            payload, 0, out.staging().memory(), JAVA_BYTE, out.untaggedPayload(), payload.length);
        out.send(sent, 0, payload.length, true, false);
      } else {
        MemorySegment.copy(payload, 0, source.memory(), JAVA_BYTE, 64L * i, payload.length);
        long address = source.address() + 64L * i;
        output.gaps.add(out.untaggedPayload(), source, address, payload.length, true);
        out.sendAround(sent, 0, output.view(address, payload.length), true, false);
        payloadEnds.add(expected.size() + 20 + payload.length);
      }
      expected.writeBytes(frames.send(payload));
    }
    output.flush();
  }
}
