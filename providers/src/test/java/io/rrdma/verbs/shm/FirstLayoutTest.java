package io.rrdma.verbs.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.verbs.soft.SoftFault;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The parts of layout 1 that its recorded connection does not reach. */
class FirstLayoutTest {
  @Test
  void aKeyThatWasListedOnePastItsPlaceIsFound(@TempDir Path directory) throws IOException {
    byte[] entry =
        HexFormat.ofDelimiter(" ")
            .parseHex(
                "05 20 00 00 03 00 00 00 09 00 00 00 00 00 00 00 "
                    + "00 11 00 00 00 00 00 00 40 00 00 00 00 00 00 00 00 10 00 00 00 00 00 00");
    try (Mapping file = Mapping.create(directory.resolve("keys"), 327_680)) {
      MemorySegment.copy(entry, 0, file.memory, JAVA_BYTE, 240, entry.length);
      KeyTable table = new KeyTable(file);

      long found = table.find(0x2005, 3, 0x1108, 0x38);
      assertEquals(9, table.file(found));
      assertEquals(0x108, table.offsetInFile(found, 0x1108));
      assertEquals(KeyTable.NONE, table.find(0x2005, 3, 0x1108, 0x39));
      assertEquals(file.memory.byteSize(), KeyTable.BYTES);
    }
  }

  @Test
  void codesKeepTheirMeaning() {
    assertEquals(
        "[REQUEST, REDIRECTED_REQUEST, REDIRECT, NO_LISTENER, REJECT, ACCEPT, READY, DISCONNECT]",
        List.of(SetUp.Step.values()).subList(0, 8).toString());
    assertEquals(
        "[BAD_KEY, WRONG_DOMAIN, OUT_OF_BOUNDS, NO_RIGHTS, NO_RECEIVE, TOO_LONG, TOO_MANY_READS,"
            + " MISALIGNED, BAD_REQUEST, BAD_RESPONSE, LOCAL_BUFFER, COMPLETIONS_OVERRUN, NO_ANSWER]",
        List.of(SoftFault.values()).subList(0, 13).toString());
    assertEquals(
        List.of(8, 9, 10, 12, 13),
        List.of(Layout.FAULT, Layout.PAUSE, Layout.RESUME, Layout.DATAGRAM, Layout.XRC_OPEN));
  }

  @Test
  void controlWordsAndRingKeepTheirPlaces() {
    assertEquals(
        List.of(8, 256, 384, 388, 262_144, 16_384),
        List.of(
            Layout.HOLDING,
            Layout.WRITER_WAITING,
            Layout.WRITER_LEFT,
            Layout.WRITER_HAS_KEYS,
            Layout.RING_BYTES,
            Layout.MAX_PAYLOAD));
  }
}
