package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.rrdma.cli.Background;
import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.GidChoice;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ours against rdma-core's, in both roles. They sleep on events, since a guest has one CPU. */
class PingpongTest {
  private static final AtomicInteger PORTS = new AtomicInteger(18600);

  private final int port = PORTS.incrementAndGet();

  @BeforeEach
  void needsQueuePairsMovedByHand() {
    assumeFalse(Lab.isIwarp(), "lacks MANUAL_CONNECTION");
  }

  @ParameterizedTest
  @CsvSource({"rc,-s 9000", "rc,-N", "uc,-s 4096", "ud,-s 1000", "srq,-q 4"})
  void ourClientPlaysTheirServer(String kind, String flags) {
    try (Program theirs = theirs(kind, flags)) {
      Await.until("it listens", () -> Lab.shell("ss -Hltn").contains(":" + port + " "));
      String ours = ours(kind, flags + " 127.0.0.1").awaitExit(0);
      assertAgree(ours, theirs.awaitSuccess());
    }
  }

  @ParameterizedTest
  @CsvSource({"rc,-s 9000", "rc,-N", "uc,-s 4096", "ud,-s 1000", "srq,-q 4"})
  void ourServerPlaysTheirClient(String kind, String flags) {
    Background ours = ours(kind, flags + " --bind 127.0.0.1");
    ours.awaitOutput("listening on");
    try (Program theirs = theirs(kind, flags + " 127.0.0.1")) {
      assertAgree(ours.awaitExit(0), theirs.awaitSuccess());
    }
  }

  private static void assertAgree(String ours, String theirs) {
    assertEquals(addresses(theirs, "local"), addresses(ours, "remote"));
    assertEquals(addresses(theirs, "remote"), addresses(ours, "local"));
    assertEquals(totals(theirs), totals(ours));
    assertTrue(ours.contains("\n100 iters in "), ours);
    assertFalse(theirs.contains("invalid data"), theirs);
  }

  private static List<String> addresses(String output, String which) {
    return output
        .lines()
        .filter(line -> line.contains(which + " address:"))
        .map(line -> line.substring(line.indexOf("LID")).replace(": GID", ", GID"))
        .toList();
  }

  private static List<String> totals(String output) {
    return output
        .lines()
        .filter(line -> line.contains(" seconds = "))
        .map(line -> line.replaceAll("\\d+\\.\\d\\d", "T"))
        .toList();
  }

  private Program theirs(String kind, String flags) {
    return new Program(("ibv_" + kind + "_pingpong " + common() + flags).split(" "));
  }

  private Background ours(String kind, String flags) {
    return new Background("pingpong " + kind + " " + common() + flags);
  }

  private String common() {
    try (Device device = Devices.open(Lab.device())) {
      int gid = new GidChoice(null, null, null).among(device.gids(1)).orElseThrow().index();
      return "-d %s -g %d -p %d -e -c -n 100 ".formatted(Lab.device(), gid, port);
    }
  }
}
