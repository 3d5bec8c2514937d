package io.rrdma.verbs.iwarp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.iwarp.wire.Frames;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Long FPDUs of Sends, which are read straight into their receives. */
@Tag("host")
class LandingTest {
  private static final int RECEIVE_BYTES = 100_000;
  private static final int LONG = 40_001;

  @AutoClose private final Rig rig = new Rig();
  private final MemorySegment memory = Arena.ofAuto().allocate(Rig.RECEIVES * RECEIVE_BYTES);
  private final Random random = new Random(1);
  private final Frames frames = new Frames();
  private final ByteArrayOutputStream stream = new ByteArrayOutputStream();

  @BeforeEach
  void open() {
    rig.receives = rig.memory.domain.register(memory, Set.of(MemoryAccess.LOCAL_WRITE));
    add(frames.read(ReadyExchange.MARK_KEY, ReadyExchange.MARK_ADDRESS, 0));
  }

  @Test
  void everyCutNearAnEdgeGivesTheSameMessages() {
    byte[] expected = new byte[Rig.RECEIVES * RECEIVE_BYTES];
    List<Integer> edges = new ArrayList<>();
    int[][] messages = {{LONG}, {65_517, 34_483}, {9}, {5, LONG + 1, LONG + 2, 0}};
    for (int i = 0; i < messages.length; i++) {
      long immediate = Segmenter.FOR_NEXT_SEND | (10 + i);
      add(frames.of((out, msn) -> out.immediate(msn, immediate, false)));
      for (int part = 0, offset = 0; part < messages[i].length; offset += messages[i][part++]) {
        byte[] payload = bytes(messages[i][part]);
        System.arraycopy(payload, 0, expected, i * RECEIVE_BYTES + offset, payload.length);
        edges.add(stream.size());
        add(frames.send(payload, offset, part == messages[i].length - 1));
      }
    }
    List<int[]> cuts = new ArrayList<>();
    for (int edge : edges) {
      IntStream.range(edge - 9, edge + 22).forEach(cut -> cuts.add(new int[] {cut}));
      cuts.add(IntStream.range(edge - 9, edge + 22).toArray());
    }
    for (int round = 0; round < 50; round++) {
      cuts.add(random.ints(round, 0, stream.size()).sorted().toArray());
    }
    for (int[] cut : cuts) {
      assertEquals(
          List.of(
              "0 SUCCESS 40001 10", "1 SUCCESS 100000 11", "2 SUCCESS 9 12", "3 SUCCESS 80010 13"),
          play(cut).subList(0, 4),
          () -> Arrays.toString(cut));
      assertArrayEquals(expected, memory.toArray(JAVA_BYTE));
    }
  }

  @Test
  void aPayloadReachesItsReceiveEarlyButCompletesNothingBeforeItsCrc() {
    byte[] payload = bytes(LONG);
    add(Arrays.copyOf(frames.send(payload), 20 + LONG + 3 + 3));
    assertFalse(hasSuccess(play(1000)));
    assertArrayEquals(payload, memory.asSlice(0, LONG).toArray(JAVA_BYTE));
  }

  @Test
  void aWrongBitAnywhereFailsTheReceive() {
    int start = stream.size();
    add(frames.send(bytes(LONG)));
    for (int at : new int[] {5, 20, 2000, 20 + LONG - 1, 20 + LONG, 20 + LONG + 6}) {
      byte[] spoiled = stream.toByteArray();
      spoiled[start + at] ^= 1;
      List<String> seen = rig.play(spoiled, 1000, 30_000);
      assertTrue(seen.getFirst().startsWith("found BAD_CRC"), seen.getFirst());
      assertFalse(hasSuccess(seen));
    }
  }

  @Test
  void aLongWriteWithAWrongCrcPlacesNothing() {
    var target =
        rig.memory.domain.register(
            memory, Set.of(MemoryAccess.LOCAL_WRITE, MemoryAccess.REMOTE_WRITE));
    byte[] write = frames.write(target.remoteKey(), target.address(), bytes(LONG), true);
    write[write.length - 1] ^= 1;
    add(write);
    assertTrue(play(1000).getFirst().startsWith("found BAD_CRC"));
    assertZerosFrom(0);
  }

  @Test
  void aSegmentThatPassesTheEndOfItsReceivePlacesNothing() {
    add(frames.send(bytes(60_000), 0, false));
    add(frames.send(bytes(LONG), 60_000, true));
    assertTrue(play(1000, 70_000).getFirst().startsWith("found MESSAGE_TOO_LONG"));
    assertZerosFrom(60_000);
  }

  @Test
  void aWrongSequenceNumberPlacesNothing() {
    frames.send(bytes(1));
    add(frames.send(bytes(LONG)));
    assertTrue(play(1000).getFirst().startsWith("found BAD_SEQUENCE_NUMBER"));
    assertZerosFrom(0);
  }

  @Test
  void aReceiveThatIsDeregisteredInMidFpduGetsNoMoreBytes() {
    add(frames.send(bytes(LONG)));
    rig.atCut = rig.receives::close;
    assertTrue(play(1000).contains("0 LOCAL_PROTECTION_ERROR 0 0"));
    assertZerosFrom(1000);
  }

  @Test
  void memoryThatCanBeFreedIsNotReachedByAddress() {
    try (Arena arena = Arena.ofShared()) {
      MemorySegment closable = arena.allocate(memory.byteSize());
      rig.receives = rig.memory.domain.register(closable, Set.of(MemoryAccess.LOCAL_WRITE));
      add(frames.send(bytes(LONG)));
      List<Boolean> untouched = new ArrayList<>();
      rig.atCut = () -> untouched.add(closable.mismatch(memory) < 0);
      assertTrue(hasSuccess(play(1000)));
      assertEquals(List.of(true, false), untouched);
    }
  }

  private List<String> play(int... cuts) {
    memory.fill((byte) 0);
    return rig.play(stream.toByteArray(), cuts);
  }

  private void assertZerosFrom(int offset) {
    byte[] found = memory.asSlice(offset).toArray(JAVA_BYTE);
    assertArrayEquals(new byte[found.length], found);
  }

  private static boolean hasSuccess(List<String> seen) {
    return seen.stream().anyMatch(line -> line.contains("SUCCESS"));
  }

  private void add(byte[] fpdu) {
    stream.writeBytes(fpdu);
  }

  private byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }
}
