package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException.Reason;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large messages and loans between JVMs that have 32 MiB of heap. */
@Tag("host")
class LargeMessageProcessTest extends RigTest {
  private static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";
  private static final int[] SIZES = {100, 5000, 1 << 20};

  LargeMessageProcessTest() {
    super(new Setup(TestEngine.parse("shm"), Threading.SHARED));
  }

  @Test
  void theLongestMessagePassesThereAndBackOnShmAndIwarp() {
    try (Program echo = start(NATIVE_ACCESS, "echo")) {
      List<String> addresses = addressesOf(echo);
      try (Program asker = start(NATIVE_ACCESS, "ask", addresses.get(0), addresses.get(1))) {
        asker.awaitSuccess();
      }
    }
  }

  @Test
  void loansOutliveAKilledPeer() {
    Transport transport = rig.transport();
    List<KeepingProbe> keepers;
    try (Program echo = start(NATIVE_ACCESS, "echo")) {
      keepers = addressesOf(echo).stream().map(to -> keepEchoes(transport, to)).toList();
    }
    for (KeepingProbe keeper : keepers) {
      assertEquals(Reason.CONNECTION_LOST, keeper.failure().reason());
      assertEquals(1, keeper.inPlace.get());
      assertKeeps(keeper);
    }
    assertEquals(0, transport.count(Counter.KEPT_BYTES));
  }

  @Test
  void aJvmThatMayNotCallTheSystemSendsAndReceivesLargeMessages() {
    Transport transport = rig.transport();
    try (Program echo = start("--illegal-native-access=deny", "echo")) {
      addressesOf(echo).forEach(to -> assertKeeps(keepEchoes(transport, to)));
    }
  }

  /** The first are copied to the heap, and the second to mappings, of which Linux allows 65530. */
  @ParameterizedTest
  @ValueSource(strings = {"2049", "5000"})
  void aKeeperOfShortMessagesIsRefusedBeforeItExhaustsTheJvm(String length) {
    try (Program hoarder = start(NATIVE_ACCESS, "hoard", length)) {
      hoarder.awaitSuccess();
    }
  }

  private static KeepingProbe keepEchoes(Transport transport, String address) {
    KeepingProbe keeper = new KeepingProbe();
    transport.connect(address, keeper);
    IntStream.of(SIZES).forEach(size -> keeper.send(1, bytes(size)));
    Await.until(
        "all are back", () -> keeper.loans.size() == SIZES.length || keeper.closed.isDone());
    assertNull(keeper.closed.getNow(null));
    return keeper;
  }

  private static void assertKeeps(KeepingProbe keeper) {
    for (int size : SIZES) {
      try (Loan loan = keeper.nextLoan()) {
        assertArrayEquals(bytes(size), KeepingProbe.contentOf(loan.buffer()));
      }
    }
  }

  private static List<String> addressesOf(Program echo) {
    echo.awaitOutput("ready");
    List<String> addresses =
        echo.output()
            .lines()
            .filter(it -> it.startsWith("at "))
            .map(it -> it.substring(3))
            .toList();
    assertEquals(2, addresses.size(), echo::output);
    return addresses;
  }

  private static Program start(String flag, String... arguments) {
    Stream<String> java =
        Stream.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
            flag,
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:+ExitOnOutOfMemoryError",
            "-Xmx32m",
            "-cp",
            System.getProperty("java.class.path"),
            LargeMessageScenes.class.getName());
    return new Program(Stream.concat(java, Stream.of(arguments)).toArray(String[]::new));
  }
}
