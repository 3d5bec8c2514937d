package io.rrdma.lab;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rrdma.cli.Run;
import io.rrdma.testing.Program;
import io.rrdma.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The operator's commands on a kernel device. */
class InspectionTest {
  @Test
  void theDoctorSeesThePortAndReachesAServer() {
    try (Transport transport = Transport.builder().build()) {
      String address =
          transport.listen(Lab.ENGINE.newAddress(), (_, _, _, _, _) -> {}).address().toString();
      Run doctor = Run.rrdma("doctor", address);
      assertEquals(0, doctor.exitCode(), doctor.out());
      assertTrue(doctor.out().contains("ok    " + Lab.device() + " port 1"), doctor.out());
      assertTrue(doctor.out().contains("reached over rdma"), doctor.out());
    }
  }

  /** Traffic may go on meanwhile, so each of ours must lie between two readings of sysfs. */
  @Test
  void countersAgreeWithSysfs() throws IOException {
    new Pair().close();
    Map<String, Long> before = sysfs();
    Run run = Run.rrdma("counters", Lab.device(), "--port", "1", "--json");
    Map<String, Long> after = sysfs();
    assertEquals(0, run.exitCode(), run.err());

    Map<String, Long> ours = new TreeMap<>();
    for (JsonElement element : JsonParser.parseString(run.out()).getAsJsonArray()) {
      JsonObject reading = element.getAsJsonObject();
      if (!reading.get("value").isJsonNull()) {
        ours.put(
            reading.get("group").getAsString() + "/" + reading.get("name").getAsString(),
            reading.get("value").getAsLong());
      }
    }
    assertEquals(before.keySet(), ours.keySet());
    ours.forEach(
        (name, value) ->
            assertTrue(before.get(name) <= value && value <= after.get(name), name + " " + value));
    if (Lab.device().startsWith("rxe")) {
      assertTrue(ours.get("hw_counters/sent_pkts") > 0, run.out());
    } else if (ours.isEmpty()) {
      assertTrue(run.out().contains("the driver has none"), run.out());
    }
  }

  @Test
  @Tag("slow")
  void theTwoHostBenchmarkPrintsPerftestsColumns() {
    try (Program server = bench("server " + Lab.HOST + " -p 7210")) {
      server.awaitOutput("listening on");
      try (Program client =
          bench("read " + Lab.HOST + " -p 7210 -s 4096 -t 1 -n 20 -R -F --warm-up 0 --perftest")) {
        String output = client.awaitSuccess();
        assertTrue(output.contains("t_typical[usec]"), output);
        List<String> row = List.of(output.lines().toList().getLast().strip().split(" +"));
        assertEquals("4096", row.get(0), output);
        assertTrue(Long.parseLong(row.get(1)) >= 20 && Double.parseDouble(row.get(4)) > 0, output);
      }
    }
  }

  private static Program bench(String arguments) {
    return new Program(
        Stream.concat(
                Stream.of(Lab.ROOT.resolve("rrdma").toString(), "bench"),
                Stream.of(arguments.split(" ")))
            .toArray(String[]::new));
  }

  private static Map<String, Long> sysfs() throws IOException {
    Path port = Path.of("/sys/class/infiniband", Lab.device(), "ports/1");
    Map<String, Long> values = new TreeMap<>();
    for (String group : List.of("counters", "hw_counters")) {
      if (Files.isDirectory(port.resolve(group))) {
        try (Stream<Path> files = Files.list(port.resolve(group))) {
          for (Path file : files.filter(path -> !path.endsWith("lifespan")).toList()) {
            String text = Files.readString(file).strip();
            if (text.matches("\\d+")) {
              values.put(port.relativize(file).toString(), Long.valueOf(text));
            }
          }
        }
      }
    }
    return values;
  }
}
