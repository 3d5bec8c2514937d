package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rrdma.testing.Await;
import io.rrdma.testing.Program;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code rrdma qualify} between two processes, which have the usual 8 MiB of locked memory. */
@Tag("guest")
class QualifyOnDeviceTest {
  private static final String ADDRESS = "rdma://" + Lab.HOST + ":7475";

  /** One test, since the guest is slow to start a JVM. */
  @Test
  @Timeout(600) // Three JVMs share the guest's one processor.
  void everyCheckPassesAndTheCountsAreThoseOfTheTunedPath() {
    JsonObject report;
    try (Program listener = qualify("--listen --device " + Lab.device())) {
      listener.awaitOutput("listening on");
      try (Program client = qualify("--json --wait 60 --seconds 200ms --traffic-class 104")) {
        List.of("revoke", "round trips", "teardown").forEach(client::awaitOutput);
        String output = client.awaitSuccess();
        report = JsonParser.parseString(output.substring(output.indexOf("{\n"))).getAsJsonObject();
      }
      String text = listener.awaitSuccess();
      System.out.println(text);
      assertTrue(text.contains("PASSED: ") && text.contains(Lab.device() + " port 1"), text);
    }
    for (JsonElement element : report.getAsJsonArray("checks")) {
      JsonObject check = element.getAsJsonObject();
      boolean lacking = Lab.isIwarp() && check.get("name").getAsString().equals("atomics");
      assertEquals(lacking ? "unsupported" : "passed", check.get("status").getAsString());
    }
    assertEquals(3, report.getAsJsonArray("perftest").size());
    for (JsonElement element : report.getAsJsonArray("perftest")) {
      JsonObject run = element.getAsJsonObject();
      boolean latency = run.get("program").getAsString().endsWith("_lat");
      JsonElement figure = run.get(latency ? "round_trip_p50_ns" : "bytes_per_second");
      assertTrue(!figure.isJsonNull() && figure.getAsLong() > 0, run::toString);
    }
    if (!Lab.isIwarp()) {
      double completions = report.get("completions_per_send").getAsDouble();
      assertTrue(completions > 0 && completions <= 1 / 16.0, report::toString);
      JsonElement lean =
          JsonParser.parseString(
              "{posts: 1, receive_completions: 1, registrations: 0, allocated_bytes: 0}");
      assertEquals(lean, report.getAsJsonObject("round_trip").get("client"));
      assertEquals(lean, report.getAsJsonObject("round_trip").get("listener"));
    }
  }

  private static Program qualify(String options) {
    List<String> command = new ArrayList<>();
    command.addAll(List.of("prlimit", "--memlock=" + (8 << 20)));
    command.addAll(List.of("setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock"));
    command.addAll(Lab.rrdma());
    command.addAll(List.of("qualify", ADDRESS, "--timeout", Await.PATIENCE.toSeconds() + "s"));
    command.addAll(List.of(options.split(" ")));
    return new Program(command.toArray(String[]::new));
  }
}
