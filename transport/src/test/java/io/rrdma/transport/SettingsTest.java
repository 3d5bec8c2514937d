package io.rrdma.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import io.rrdma.testing.Await;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.poll.WorkId;
import io.rrdma.transport.settings.Quantities;
import io.rrdma.transport.settings.Setting;
import io.rrdma.transport.settings.Settings;
import io.rrdma.transport.tls.TlsSettings;
import io.rrdma.verbs.RdmaException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("host")
class SettingsTest {
  @Test
  void aFileAsPeopleSaveItGivesTheCleanValues() throws IOException {
    String text =
        """
        \ufeffrrdma.transport.bufferBytes = 16 KiB\s
        rrdma.transport.threading: dedicated
        rrdma.transport.heartbeattimeout=1.5s
        rrdma.transport.spin=Yes
        other.key=ignored
        """;
    Properties properties = new Properties();
    properties.load(new ByteArrayInputStream(text.replace("\n", "\r\n").getBytes(UTF_8)));
    properties.put("rrdma.transport.window", 32);
    Settings values = new Settings("rrdma.transport.", TransportBuilder.ALL);
    values.load(properties);
    TransportSettings settings = new TransportSettings(values, false, false);
    assertEquals(16_384, settings.bufferBytes);
    assertEquals(32, settings.window);
    assertEquals(Threading.DEDICATED, values.get(TransportBuilder.THREADING));
    assertEquals(Duration.ofMillis(1500), settings.heartbeatTimeout);
    assertEquals(Long.MAX_VALUE, settings.sleepAfterNs);
  }

  @ParameterizedTest
  @CsvSource({
    "window, 3, from 4 to 1024",
    "window, many, whole number",
    "bufferBytes, 1.5, a size",
    "maxMessageBytes, 99999999999t, a size",
    "heartbeatTimeout, 10, with its unit",
    "closeTimeout, PT9999999999999999.5S, with its unit",
    "connectTimeout, PT-9999999999.000000001S, with its unit",
    "threading, both, SHARED",
    "spin, maybe, true or false",
    "trafficClass, 256, from 0 to 255",
    "ackTimeout, 14, with its unit",
    "windows, 16, no setting"
  })
  void aBadValueIsRefusedByName(String name, String value, String words) {
    Properties properties = new Properties();
    properties.setProperty("rrdma.transport." + name, value);
    String message =
        assertThrows(
                IllegalArgumentException.class, () -> Transport.builder().properties(properties))
            .getMessage();
    assertTrue(message.contains("rrdma.transport." + name) && message.contains(words), message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rrdma.clients.callTimeout",
        "rrdma.callTimeout",
        "rrdma.transprot.requireRdma",
        "rrdma.Transport.requireRdma",
        "RRDMA.transport.requireRdma",
        "rrdma.transport_requireRdma",
        "rrdma.home.window",
        "\ufeffrrdma.sever.maxConnections"
      })
  void aKeyWithAMistypedGroupIsRefusedByName(String key) {
    Properties properties = new Properties();
    properties.setProperty(key, "1");
    String message =
        assertThrows(
                IllegalArgumentException.class, () -> Transport.builder().properties(properties))
            .getMessage();
    assertTrue(message.contains("no setting " + key.replace("\ufeff", "")), message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rrdma.client.window",
        "rrdma.server.window",
        "rrdma.test.window",
        "rrdma.home",
        "rrdmax.window",
        "logging.level.io.rrdma.window"
      })
  void aKeyOfAnotherGroupOrProgramIsLeftToIt(String key) {
    Properties properties = new Properties();
    properties.setProperty(key, "32");
    Settings values = new Settings("rrdma.transport.", TransportBuilder.ALL);
    values.load(properties);
    assertEquals(16, values.get(TransportSettings.WINDOW));
  }

  @Test
  void settingsThatContradictEachOtherAreRefusedWhenBuilt() {
    TransportBuilder builder = Transport.builder().threading(Threading.CALLER).loops(2);
    assertTrue(
        assertThrows(IllegalArgumentException.class, builder::build)
            .getMessage()
            .contains("loops"));
  }

  @Test
  void commandRingsThatOutgrowTheHeapAreRefusedByName() {
    TransportBuilder builder = Transport.builder().loops(32).commandSlots(1 << 22);
    String message =
        assertThrows(IllegalArgumentException.class, () -> builder.build().close()).getMessage();
    assertTrue(message.startsWith("commandSlots is 4194304") && message.contains("-Xmx"), message);
  }

  @Test
  void aHugeConnectionLimitTakesNoHeapUntilItIsUsed() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getTotalThreadAllocatedBytes();
    try (Rig rig = new Rig(Setup.shared().getFirst())) {
      rig.pair(builder -> builder.maxConnections(WorkId.MAX_CONNECTIONS));
    }
    long taken = threads.getTotalThreadAllocatedBytes() - before;
    assertTrue(taken < 64 << 20, taken + " bytes");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void aThreadFactoryThatRefusesIsNamedAndLeavesNoThread(int allowed) {
    List<Thread> made = new ArrayList<>();
    TransportBuilder builder =
        Transport.builder()
            .threading(Threading.DEDICATED)
            .loops(2)
            .threadFactory(
                task -> {
                  if (made.size() == allowed) {
                    return null;
                  }
                  made.add(Thread.ofPlatform().daemon().unstarted(task));
                  return made.getLast();
                });
    String message = assertThrows(RdmaException.class, builder::build).getMessage();
    assertTrue(message.contains("threadFactory"), message);
    Await.until("the threads end", () -> made.stream().noneMatch(Thread::isAlive));
  }

  @Test
  void aRegionLargerThanAnyMemoryIsRefused() {
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      for (long bytes : new long[] {Long.MAX_VALUE, Long.MAX_VALUE - 64, 1L << 60}) {
        assertEquals(
            RdmaException.Reason.LIMIT_REACHED,
            assertThrows(RdmaException.class, () -> transport.allocate(bytes)).reason());
      }
    }
  }

  @Test
  void everyBuilderMethodIsAPropertyOfTheSameName() {
    Set<String> methods =
        Arrays.stream(TransportBuilder.class.getDeclaredMethods())
            .filter(method -> Modifier.isPublic(method.getModifiers()))
            .map(Method::getName)
            .filter(name -> !Set.of("build", "properties", "threadFactory", "tls").contains(name))
            .collect(Collectors.toSet());
    assertEquals(
        methods,
        TransportBuilder.ALL.stream()
            .filter(one -> !TlsSettings.ALL.contains(one))
            .map(Setting::name)
            .collect(Collectors.toSet()));
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0",
    "250us, 250000",
    "250 µs, 250000",
    "PT2S, 2000000000",
    "1MIN, 60000000000",
    "7ns, 7"
  })
  void timesAreReadAndWrittenBack(String text, long nanos) {
    Duration time = Quantities.parseDuration(text);
    assertEquals(nanos, time.toNanos());
    assertEquals(time, Quantities.parseDuration(Quantities.format(time)));
  }
}
