package io.rrdma.cli.echo;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rrdma.cli.Run;
import io.rrdma.reactor.CallException;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.ServerBuilder;
import io.rrdma.testing.TestEngine;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** Each mistake gives one line that names it, and nothing on standard output. */
class BadInputTest extends ProcessesTest {
  @ParameterizedTest
  @ValueSource(strings = {"serve", "ping", "pipe", "doctor"})
  void aMalformedAddress(String command) {
    assertFails(2, "shm", Run.rrdma(command, "smh://name"));
    assertFails(2, "port", Run.rrdma(command, "iwarp://127.0.0.1:99999"));
  }

  @ParameterizedTest
  @MethodSource("engines")
  void anAddressInUseAndThenOneWithNobodyListening(TestEngine engine) {
    String address;
    try (RdmaServer server = new Echo(engine.newAddress()).serve()) {
      address = server.address().toString();
      assertFails(1, "in use", Run.rrdma("serve", address));
    }
    assertFails(1, "listen", Run.rrdma("ping", address));
  }

  @Test
  void anAddressAndASizeAsPeopleTypeThemAndThenAMessageOverTheLimit() {
    try (RdmaServer server = new Echo(TestEngine.parse("shm").newAddress()).serve()) {
      String address = " " + server.address().toString().replace("shm:", "SHM:") + "/ ";
      assertFails(1, "maxMessageBytes", Run.rrdma("ping", address, "--size", "65 MiB"));
      for (String size : List.of("0", "4KiB")) {
        JsonObject result =
            JsonParser.parseString(
                    Run.rrdma("ping", address, "--count", "3", "--size", size, "--json").out())
                .getAsJsonObject();
        assertEquals("shm", result.get("engine").getAsString());
        assertEquals(3, result.get("count").getAsInt());
        assertTrue(result.get("p50_ns").getAsLong() <= result.get("p99_ns").getAsLong());
      }
    }
  }

  @Test
  void aServerThatIsNoEchoService() {
    assertFails(1, "route 'ping'", ping(RdmaServer.builder()));
    assertFails(
        1,
        "out of order",
        ping(
            RdmaServer.builder()
                .onRequest(Echo.PING, _ -> Mono.error(new CallException(1, "out of order")))));
    assertFails(
        1, "differs", ping(RdmaServer.builder().onRequest(Echo.PING, _ -> Mono.just(new byte[1]))));
    assertFails(1, "differs", ping(RdmaServer.builder().onRequest(Echo.PING, _ -> Mono.empty())));
  }

  @Test
  void aBareAddressWithoutTheAdapterThatWasRequired() {
    try (RdmaServer server = new Echo("127.0.0.1:0").serve()) {
      String address = server.address().toString();
      assertTrue(Run.rrdma("ping", address, "--count", "1").out().contains("over shm"));
      assertFails(1, "requireRdma", Run.rrdma("ping", address, "--require-rdma"));
    }
  }

  @Test
  void aBadNumberOrFile() {
    assertFails(2, "not a size", Run.rrdma("ping", "shm://name", "--size", "big"));
    assertFails(2, "at least 1", Run.rrdma("ping", "shm://name", "--count", "0"));
    assertFails(1, "does not exist", Run.rrdma("demo", directory.resolve("none").toString()));
    assertFails(1, "is a directory", Run.rrdma("demo", directory.toString()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"serve", "ping"})
  void aMissingJvmFlag(String name) throws Exception {
    List<String> command = processes.command(name, "shm://flagless");
    assertTrue(command.removeIf(option -> option.startsWith("--add-exports")));
    assertFails(
        1,
        "--add-exports java.base/jdk.internal.misc=ALL-UNNAMED",
        Processes.finish(processes.start(command)));
  }

  @Test
  void theDoctorExaminesAJvmThatLacksTheFlag() throws Exception {
    List<String> command = processes.command("doctor");
    assertTrue(command.removeIf(option -> option.startsWith("--add-exports")));
    Run run = Processes.finish(processes.start(command));
    assertEquals(new Run(1, run.out(), ""), run);
    assertTrue(run.out().matches("(?s).*fail +--add-exports.*libibverbs.*rdma://.*"), run.out());
  }

  @Test
  void aBadSetting() throws Exception {
    processes.settings.setProperty("rrdma.transport.window", "wide");
    assertFails(
        2, "rrdma.transport.window", Processes.finish(processes.start("serve", "shm://settings")));
  }

  private static Run ping(ServerBuilder builder) {
    try (RdmaServer server = builder.bind(TestEngine.parse("shm").newAddress()).block()) {
      return Run.rrdma("ping", server.address().toString());
    }
  }

  private static void assertFails(int exitCode, String cause, Run run) {
    assertEquals(new Run(exitCode, "", run.err()), run);
    assertEquals(1, run.err().lines().count(), run.err());
    assertTrue(run.err().contains(cause), run.err());
  }
}
