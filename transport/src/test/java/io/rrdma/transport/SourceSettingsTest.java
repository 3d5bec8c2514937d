package io.rrdma.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.verbs.RdmaException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The settings of a RoCE site, as far as they show without a device. */
@Tag("host")
class SourceSettingsTest {
  @AutoClose private final Rig rig = new Rig(Setup.shared().getFirst());
  private final Probe client = new Probe();
  private final Probe server = new Probe();

  @ParameterizedTest
  @ValueSource(strings = {"iwarp://127.0.0.1:0", "127.0.0.1:0"})
  void aConnectionOverTcpComesFromTheSource(String address) {
    // With no directory, a bare address is not served on shm.
    Listener listener =
        rig.transport(builder -> builder.shmDirectory(Path.of("/dev/null/none")))
            .listen(address, server);
    rig.transport(SourceSettingsTest::site).connect(listener.address().toString(), client);
    assertEquals("127.0.0.2", server.connection().remoteAddress().host());
  }

  @Test
  void aWildcardListenerBindsTheSourceAloneAndAnotherKeepsItsAddress() {
    Transport transport = rig.transport(SourceSettingsTest::site);
    var narrowed = transport.listen("iwarp://0.0.0.0:0", server).address();
    assertEquals("127.0.0.2", narrowed.host());
    rig.transport().connect("iwarp://127.0.0.1:" + narrowed.port(), client);
    assertEquals(RdmaException.Reason.NO_LISTENER, client.failure().reason());
    assertEquals("127.0.0.1", transport.listen("iwarp://127.0.0.1:0", server).address().host());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void shmIgnoresThemAllAndIsStillChosenForABareAddress(boolean bare) {
    String address = bare ? "127.0.0.1:0" : "shm://" + UUID.randomUUID();
    Listener listener = rig.transport(SourceSettingsTest::site).listen(address, server);
    rig.transport(SourceSettingsTest::site).connect(listener.address().toString(), client);
    assertEquals("shm", client.connection().engine());
  }

  @ParameterizedTest
  @ValueSource(strings = {"iwarp://[::1]:9", "[::1]:9"})
  void aPeerOfTheOtherFamilyFailsByTheSettingsName(String address) {
    rig.transport(SourceSettingsTest::site).connect(address, client);
    String message = client.failure().getMessage();
    assertTrue(message.contains("sourceAddress is 127.0.0.2") && message.contains("IPv6"), message);
  }

  @ParameterizedTest
  @CsvSource({
    "192.0.2.250, '', 'sourceAddress is 192.0.2.250, but this host has no such address'",
    "0.0.0.0, '', 'sourceAddress is 0.0.0.0, but this host has no such address'",
    "eth0, '', must be an IP address",
    "'', mlx9_9, There is no device",
    "'', shm, It has no IP address"
  })
  void whatThisHostLacksIsRefusedByName(String source, String device, String words) {
    String message =
        assertThrows(
                IllegalArgumentException.class,
                () -> Transport.builder().sourceAddress(source).device(device).build().close())
            .getMessage();
    String name = "rrdma.transport." + (source.isEmpty() ? "device" : "sourceAddress");
    assertTrue(message.startsWith(name) && message.contains(words), message);
  }

  private static TransportBuilder site(TransportBuilder builder) {
    return builder.sourceAddress("127.0.0.2").trafficClass(104).ackTimeout(Duration.ofMillis(60));
  }
}
