package io.rrdma.cli.verbs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rrdma.cli.Background;
import io.rrdma.cli.Run;
import io.rrdma.cm.Address;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerbsCommandsTest {
  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void rpingCarriesEachPingThereAndBack(String engine) {
    Pings pings = new Pings(engine, "-S 65535", "-S 65535 -C 3");
    List<String> lines = pings.client.awaitExit(0).lines().toList();
    assertEquals(3, lines.size());
    assertTrue(lines.get(2).startsWith("ping data: rdma-ping-2: CDEFG"));
    assertEquals("ping data: ".length() + 65534, lines.get(2).length());
    assertTrue(pings.server.awaitExit(0).endsWith("server " + lines.get(2) + "\n"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "iwarp"})
  void bothEndsOfRpingSayThatAPingIsTooLargeForTheServer(String engine) {
    Pings pings = new Pings(engine, "", "-S 65 -C 1");
    assertTrue(pings.server.awaitExit(1).contains("have 65 bytes, and this server takes 64"));
    assertTrue(pings.client.awaitExit(1).contains("its -S is at least 65"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"rping", "rping -s -c", "rping -c", "rping -s -S 22", "rping -s -S 64k"})
  void rpingRefusesWrongUsageInOneLine(String line) {
    Run run = Run.rrdma(line.split(" "));
    assertEquals(2, run.exitCode(), run::err);
    assertEquals(1, run.err().lines().count(), run::err);
  }

  @Test
  void devicesListsTheSoftwareDeviceOnAnyMachine() {
    Run run = Run.rrdma("devices", "--json", "-d", " shm ");
    JsonObject device =
        JsonParser.parseString(run.out())
            .getAsJsonObject()
            .getAsJsonArray("devices")
            .get(0)
            .getAsJsonObject();
    JsonObject port = device.getAsJsonArray("ports").get(0).getAsJsonObject();
    assertEquals("SHARED_MEMORY", port.get("link_layer").getAsString());
    assertTrue(Run.rrdma("devices").out().contains("shm (shm://)\n"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"devices", "events"})
  void anUnknownDeviceIsNamedWithThoseThatExist(String command) {
    Run run = Run.rrdma(command, "-d", "mlx9_9");
    assertEquals(1, run.exitCode());
    assertTrue(run.err().matches("rrdma: There is no device 'mlx9_9'.*shm.*\n"), run::err);
  }

  private static final class Pings {
    final Background server;
    final Background client;

    Pings(String engine, String serverFlags, String clientFlags) {
      String host = engine.equals("shm") ? "rping-" + UUID.randomUUID().hashCode() : "127.0.0.1";
      String common = "rping -v -V --engine " + engine + " -a " + host;
      server = new Background(common + " -s -p 0 " + serverFlags);
      server.awaitOutput("\n");
      int port = Address.parse(server.output().replace("listening on ", "")).port();
      client = new Background(common + " -c -p " + port + " " + clientFlags);
    }
  }
}
