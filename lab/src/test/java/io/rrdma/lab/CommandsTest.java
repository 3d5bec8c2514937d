package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rrdma.cli.Background;
import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Our commands beside rdma-core's. */
class CommandsTest {
  private static final String HOST = Lab.HOST.replaceAll("[\\[\\]]", "");

  @Test
  void rpingIsServedByRdmaCores() {
    try (Program server = program("stdbuf -oL rping -s -v -V -S 4000 -p 7201 -a " + HOST)) {
      Await.until("rping listens", () -> Lab.shell("rdma res show cm_id").contains(":7201"));
      String ours = new Background("rping -c -v -V -C 60 -S 4000 -p 7201 -a " + HOST).awaitExit(0);
      assertSamePings(ours, server.awaitSuccess());
    }
  }

  @Test
  void rpingServesRdmaCores() {
    Background server = new Background("rping -s -v -S 4000 -p 7202 -a " + HOST);
    server.awaitOutput("listening on");
    try (Program client = program("stdbuf -oL rping -c -v -V -C 60 -S 4000 -p 7202 -a " + HOST)) {
      assertSamePings(client.awaitSuccess(), server.awaitExit(0));
    }
  }

  @Test
  void rpingSaysThatNobodyListens() {
    String output = new Background("rping -c -p 7203 -a " + HOST).awaitExit(1);
    assertTrue(output.startsWith("rrdma: Nobody listens on rdma://"), output);
  }

  @Test
  void devicesAgreesWithIbvDevinfo() throws IOException {
    String theirs =
        Program.succeed("ibv_devinfo", "-v", "-d", Lab.device()).replaceAll("\\s+", " ");
    JsonObject ours =
        JsonParser.parseString(new Background("devices --json -d " + Lab.device()).awaitExit(0))
            .getAsJsonObject()
            .getAsJsonArray("devices")
            .get(0)
            .getAsJsonObject();
    JsonObject limits = ours.getAsJsonObject("attributes");
    JsonObject port = ours.getAsJsonArray("ports").get(0).getAsJsonObject();
    for (String expected :
        List.of(
            "node_guid: " + ours.get("guid").getAsString(),
            "max_qp: " + limits.get("max_queue_pairs"),
            "max_qp_wr: " + limits.get("max_queue_depth"),
            "max_sge: " + limits.get("max_segments"),
            "max_cqe: " + limits.get("max_completion_entries"),
            "max_qp_rd_atom: " + limits.get("max_responder_resources"),
            "max_qp_init_rd_atom: " + limits.get("max_initiator_depth"),
            "state: PORT_" + port.get("state").getAsString(),
            "active_mtu: " + port.get("mtu"))) {
      assertTrue(theirs.contains(expected + " "), () -> expected + " is not in " + theirs);
    }
    String table = "/sys/class/infiniband/" + Lab.device() + "/ports/1/gids/";
    assertFalse(port.getAsJsonArray("gids").isEmpty());
    for (JsonElement entry : port.getAsJsonArray("gids")) {
      JsonObject gid = entry.getAsJsonObject();
      assertEquals(
          Files.readString(Path.of(table + gid.get("index"))).strip(),
          gid.get("gid").getAsString());
    }
  }

  private static void assertSamePings(String client, String server) {
    List<String> pings = pings(client);
    assertEquals(60, pings.size());
    assertEquals(pings, pings(server));
    assertTrue(pings.getLast().startsWith("rdma-ping-59: BCDEF"), pings::getLast);
  }

  private static List<String> pings(String output) {
    return output
        .lines()
        .filter(line -> line.contains("ping data: "))
        .map(line -> line.substring(line.indexOf("rdma-ping-")))
        .toList();
  }

  private static Program program(String line) {
    return new Program(line.split(" "));
  }
}
