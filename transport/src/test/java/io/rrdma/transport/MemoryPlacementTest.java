package io.rrdma.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.engine.Pages;
import io.rrdma.verbs.engine.Pinning;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What Linux reports of memory that is meant for an adapter on node 0. */
@Tag("host")
class MemoryPlacementTest {
  private static final int HUGE = 2 << 20;
  private static final Path SETTINGS = Path.of("/sys/kernel/mm/transparent_hugepage");

  @AutoClose private final Rig rig = new Rig(new Setup(TestEngine.parse("shm"), Threading.SHARED));

  @Test
  void aPoolAsksForAsManyHugePagesAsItFills() throws IOException {
    assumeHugePages();
    Pages pool = Pages.allocate(HUGE + Pages.SIZE, adapter(-1));
    long start = pool.memory().address();
    assertEquals(0, start % HUGE);
    assertTrue(field(start + HUGE - 1, "VmFlags").contains("hg"));
    assertFalse(field(start + HUGE, "VmFlags").contains("hg"));
    pool.free();
    assertFalse(field(start, "VmFlags").contains("hg"));
  }

  @Test
  void aSmallPoolPrefersItsNodeAndTakesNoHugePage() throws IOException {
    assumeNodes();
    Pages pool = Pages.allocate(1000, adapter(0));
    long start = pool.memory().address();
    assertEquals(0, start % Pages.SIZE);
    assertEquals("prefer:0", policy(start));
    assertFalse(field(start, "VmFlags").contains("hg"));
    pool.free();
  }

  @Test
  void aNodeThatTheHostLacksIsNoError() {
    Pages pool = Pages.allocate(1000, adapter(700));
    pool.memory().fill((byte) 7);
    assertEquals(7, pool.memory().get(JAVA_BYTE, 999));
    pool.free();
  }

  @Test
  void theGrantedPartOfARegionMovesToItsAdaptersNode() throws IOException {
    assumeNodes();
    long start = grantTheMiddleOfThreeHugePages(true);
    assertEquals(
        List.of("default", "prefer:0", "default"),
        List.of(policy(start), policy(start + HUGE), policy(start + 2 * HUGE)));
  }

  @Test
  void theGrantedPartOfARegionBecomesAHugePageAndStaysAFile() throws IOException {
    assumeHugePages();
    assumeTrue(Files.readString(SETTINGS.resolve("shmem_enabled")).contains("[never]"));
    assumeTrue(System.getProperty("os.version").matches("(6\\.[1-9]|[7-9]\\.).*"), "Linux 6.1");
    assertEquals("0 kB", field(grantTheMiddleOfThreeHugePages(false) + HUGE, "ShmemPmdMapped"));
    assertEquals("2048 kB", field(grantTheMiddleOfThreeHugePages(true) + HUGE, "ShmemPmdMapped"));
  }

  /** Returns the region's address, after a peer has read what was there before the grant. */
  private long grantTheMiddleOfThreeHugePages(boolean onAdapter) {
    FaultyEngine adapter = new FaultyEngine("shm").asAdapter(false);
    Transport own = rig.transport(b -> onAdapter ? b.engines(() -> List.of(adapter)) : b);
    Rig.Pair pair = rig.connect(rig.transport(), new Probe(), own, new Probe());
    Region region = own.allocate(3 * HUGE);
    region.memory().set(JAVA_BYTE, HUGE + 5, (byte) 42);
    RemoteRegion remote = pair.server().grant(region, HUGE + 5, 1, Access.READ, 1).remote();
    Region sink = pair.clientSide().allocate(1);
    pair.client().submit(c -> c.read(remote, 0, sink, 0, 1, 2));
    pair.client().result(2);
    assertEquals(42, sink.memory().get(JAVA_BYTE, 0));
    return region.memory().address();
  }

  private static Device adapter(int node) {
    Class<?>[] types = {Device.class, Pinning.class};
    return (Device) Proxy.newProxyInstance(Device.class.getClassLoader(), types, (_, _, _) -> node);
  }

  private static void assumeHugePages() throws IOException {
    assumeTrue(
        Files.exists(SETTINGS)
            && !Files.readString(SETTINGS.resolve("enabled")).contains("[never]")
            && Files.readString(SETTINGS.resolve("hpage_pmd_size")).strip().equals("" + HUGE),
        "transparent huge pages of 2 MiB");
  }

  private static void assumeNodes() throws IOException {
    assumeTrue(
        Files.exists(Path.of("/proc/self/numa_maps"))
            && !Files.readString(Path.of("/proc/self/status")).contains("Seccomp:\t2"),
        "NUMA, and no filter that may refuse mbind");
  }

  /** The memory policy of the mapping that holds an address. */
  private static String policy(long address) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/numa_maps")).stream()
        .map(line -> line.split(" ", 3))
        .filter(words -> Long.compareUnsigned(Long.parseUnsignedLong(words[0], 16), address) <= 0)
        .toList()
        .getLast()[1];
  }

  private static String field(long address, String name) throws IOException {
    boolean reached = false;
    for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
      if (line.matches("\\p{XDigit}+-\\p{XDigit}+ .*")) {
        reached = address < Long.parseUnsignedLong(line.split("[- ]", 3)[1], 16);
      } else if (reached && line.startsWith(name + ":")) {
        return line.substring(name.length() + 1).strip();
      }
    }
    throw new AssertionError("No mapping has " + name);
  }
}
