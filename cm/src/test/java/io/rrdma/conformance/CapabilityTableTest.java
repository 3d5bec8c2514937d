package io.rrdma.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.UnsupportedCapabilityException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Keeps the manual's table true for the software engines. */
@Tag("host")
class CapabilityTableTest extends Conformance {
  @Test
  void theManualListsWhatEachSoftwareDeviceHas() throws IOException {
    assumeTrue(isSoftware(), "adapters differ");
    int column = engine.scheme().equals("shm") ? 2 : 3;
    Map<String, Boolean> listed = new TreeMap<>();
    for (String line :
        Files.readAllLines(Path.of(System.getProperty("rrdma.test.root"), "docs", "verbs.md"))) {
      if (line.matches("\\| `[A-Z_]+` \\| (yes|no) .*")) {
        String[] cells = line.split("\\|", -1);
        listed.put(cells[1].strip().replace("`", ""), !cells[column].strip().equals("no"));
      }
    }
    Map<String, Boolean> actual = new TreeMap<>();
    for (Capability capability : Capability.values()) {
      actual.put(capability.name(), client.device.supports(capability));
    }
    assertEquals(actual, listed);
  }

  @Test
  void aMissingCapabilityIsNamedWithItsDevice() {
    assumeFalse(client.device.supports(Capability.DATAGRAMS), "has datagrams");
    var refusal =
        assertThrows(
            UnsupportedCapabilityException.class,
            () -> client.create(client.config().withType(QueuePair.Type.UD)));
    assertEquals(Capability.DATAGRAMS, refusal.capability());
    assertTrue(refusal.getMessage().contains(client.device.name()));
  }
}
