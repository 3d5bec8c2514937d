package io.rrdma.cli.counters;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonParser;
import io.rrdma.cli.Run;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SysfsCountersTest {
  @TempDir Path sysfs;

  @BeforeEach
  void makeADevice() throws IOException {
    Path counters = Files.createDirectories(sysfs.resolve("mlx5_0/ports/1/counters"));
    Files.writeString(counters.resolve("port_xmit_data"), "262144\n");
    Files.writeString(counters.resolve("port_rcv_packets"), "18446744073709551615\n");
    Files.writeString(counters.resolve("symbol_error"), "N/A (no\u001bPMA)\n");
    Files.createDirectory(counters.resolve("link_downed"));
  }

  @Test
  void countersHaveUnitsAndTheMissingOnesAreNotZero() {
    Run run = Run.rrdma("counters", "--sysfs", sysfs.toString());
    assertEquals(
        List.of(
            "mlx5_0/1 counters",
            "link_downed - (unreadable: Is a directory)",
            "port_rcv_packets 18446744073709551615 packets",
            "port_xmit_data 262144 4-byte words = 1 MiB",
            "symbol_error - (not a number: 'N/A (no\\u001bPMA)')",
            "mlx5_0/1 hw_counters",
            "* - (the driver has none)"),
        run.out().lines().map(line -> line.strip().replaceAll(" +", " ")).toList());
    var json =
        JsonParser.parseString(Run.rrdma("counters", "--json", "--sysfs", sysfs.toString()).out())
            .getAsJsonArray();
    assertTrue(json.get(0).getAsJsonObject().get("value").isJsonNull());
    assertEquals(1 << 20, json.get(2).getAsJsonObject().get("bytes").getAsInt());
  }

  @Test
  void aRateIsTheRiseOverTimeUnlessTheCounterFell() {
    Reading low = Reading.of("p", "g", "n", BigInteger.valueOf(100), Reading.WORDS, null);
    Reading high = Reading.of("p", "g", "n", BigInteger.valueOf(612), Reading.WORDS, null);
    assertTrue(high.since(low, 2).text().endsWith(", 1 KiB/s"));
    assertTrue(low.since(high, 2).text().endsWith("(reset meanwhile)"));
    assertTrue(
        Run.rrdma("counters", "--interval", "1ms", "--sysfs", sysfs.toString())
            .out()
            .contains("packets, 0.0/s"));
  }

  @Test
  void aWrongDeviceOrPortIsAnsweredWithTheRightOnes() {
    assertTrue(
        Run.rrdma("counters", "mlx5_1", "--sysfs", sysfs.toString()).err().contains("[mlx5_0]"));
    assertTrue(
        Run.rrdma("counters", "mlx5_0", "-P", "2", "--sysfs", sysfs.toString())
            .err()
            .contains("[1]"));
    assertEquals(1, Run.rrdma("counters", "--sysfs", sysfs.resolve("none").toString()).exitCode());
    assertEquals(2, Run.rrdma("counters", "--reset").exitCode());
    assertEquals(2, Run.rrdma("counters", "-g", "standard", "--lid", "0xffff").exitCode());
  }
}
