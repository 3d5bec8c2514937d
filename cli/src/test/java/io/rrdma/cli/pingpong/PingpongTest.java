package io.rrdma.cli.pingpong;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.cli.Background;
import io.rrdma.cli.Run;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.verbs.Gid;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PingpongTest {
  @ParameterizedTest
  @ValueSource(strings = {"rc", "rc -N -e", "uc -e", "ud -e", "srq -e -q 5"})
  void bothEndsReportEveryRoundTrip(String kind) {
    String command = "pingpong " + kind + " -d shm -n 200 -s 1000 -c";
    Background server = serve(command);
    Background client = new Background(command + " 127.0.0.1 -p " + port(server));
    for (Background end : List.of(client, server)) {
      String output = end.awaitExit(0);
      assertTrue(output.contains("\n400000 bytes in "), output);
      assertTrue(output.contains("\n200 iters in "), output);
    }
  }

  @Test
  void xsrqServesThreeClientsThroughEachOthersConnections(@TempDir Path directory) {
    String command = "pingpong xsrq -d shm -e -n 20 --domain " + directory.resolve("domain");
    Background server = serve(command + " -c 3");
    String client = command + " 127.0.0.1 -p " + port(server);
    for (Background end :
        Stream.concat(Stream.generate(() -> new Background(client)).limit(3), Stream.of(server))
            .toList()) {
      assertTrue(end.awaitExit(0).endsWith("success\n"), end::output);
    }
  }

  @Test
  void theCheckFailsOnBytesThatTheClientDidNotMark() {
    Background server = serve("pingpong rc -d shm -e -n 1 -c");
    new Background("pingpong rc -d shm -e -n 1 127.0.0.1 -p " + port(server)).awaitExit(0);
    assertTrue(server.awaitExit(1).contains("invalid data in page 0"), server::output);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"rc -n 0", "rc -s 0", "ud -s 1m", "srq -q 256", "rc -p 70000", "xsrq -c 0"})
  void aFlagOutOfRangeIsWrongUsage(String flags) {
    Run run = Run.rrdma(("pingpong " + flags + " -d shm").split(" "));
    assertEquals(2, run.exitCode(), run::err);
    assertEquals(1, run.err().lines().count(), run::err);
  }

  @Test
  void aCardIsRdmaCoresRecord() {
    String record = "0003:000011:3a1f2c:00000000000000000000ffffc0000201\0";
    Card card = new Card(3, List.of(0x11, 0x3a1f2c), Gid.of(InetAddress.ofLiteral("192.0.2.1")));
    assertEquals(record, card.format());
    assertEquals(card, Card.parse(record));
    assertThrows(CommandFailure.class, () -> Card.parse("GET / HTTP/1.1"));
  }

  @ParameterizedTest
  @CsvSource({
    "::",
    "::ffff:192.0.2.1",
    "fe80::1:0:0:5",
    "1:0:0:2::3",
    "1::2:0:0:3:4",
    "1:0:2:3:4:5:6:7"
  })
  void aGidIsPrintedAsInetNtopDoes(String text) {
    assertEquals(text, new Card(0, List.of(), Gid.of(InetAddress.ofLiteral(text))).gidText());
  }

  private static Background serve(String command) {
    Background server = new Background(command + " --bind 127.0.0.1 -p 0");
    server.awaitOutput("listening on port");
    return server;
  }

  private static String port(Background server) {
    return server.output().replaceAll("(?s).*listening on port (\\d+).*", "$1");
  }
}
