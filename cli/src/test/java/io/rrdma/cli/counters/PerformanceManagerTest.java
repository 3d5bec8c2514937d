package io.rrdma.cli.counters;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rrdma.cli.console.CommandFailure;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A made-up agent, in whose attributes each byte holds its own offset. */
class PerformanceManagerTest {
  private final List<byte[]> requests = new ArrayList<>();
  private int capabilities = 0x9200;
  private int moreCapabilities = 2;
  private int status;
  private boolean saturated;

  @ParameterizedTest
  @CsvSource({
    "STANDARD, 12, 18, SymbolErrorCounter, 0405",
    "STANDARD, 12, 18, PortRcvConstraintErrors, 11",
    "STANDARD, 12, 18, LocalLinkIntegrityErrors, 1",
    "STANDARD, 12, 18, ExcessiveBufferOverrunErrors, 3",
    "STANDARD, 12, 18, QP1Dropped, 1415",
    "STANDARD, 12, 18, PortXmitWait, 28292a2b",
    "EXTENDED, 1d, 22, PortXmitData, 08090a0b0c0d0e0f",
    "EXTENDED, 1d, 22, SymbolErrorCounter, 48494a4b4c4d4e4f",
    "EXTENDED, 1d, 22, QP1Dropped, b0b1b2b3b4b5b6b7",
    "OPRCVCOUNTERS, 17, 2, PortOpRcvData, 08090a0b",
    "FLOWCTLCOUNTERS, 18, 2, PortRcvFlowPkts, 08090a0b",
    "VLOPPACKETS, 19, 16, PortVLOpPackets15, 2223",
    "VLOPDATA, 1a, 16, PortVLOpData15, 40414243",
    "VLXMITFLOWCTLERRORS, 1b, 16, PortVLXmitFlowCtlUpdateErrors11, 2",
    "VLXMITCOUNTERS, 1c, 16, PortVLXmitWait1, 0607",
    "SWPORTVLCONG, 30, 16, SWPortVLCongestion15, 2223",
    "RCVCC, 31, 2, PortPktRcvFECN, 04050607",
    "RCVCC, 31, 2, PortPktRcvBECN, 08090a0b",
    "SLRCVFECN, 32, 16, PortSLRcvFECN15, 40414243",
    "SLRCVBECN, 33, 16, PortSLRcvBECN1, 08090a0b",
    "XMITCC, 34, 1, PortXmitTimeCong, 04050607",
    "VLXMITTIMECC, 35, 15, PortVLXmitTimeCong14, 3c3d3e3f"
  })
  void eachGroupIsAskedForAndDecoded(
      Group group, String attribute, int fields, String name, String hex) {
    List<Reading> readings = manager().read(group);
    assertEquals("01040101", hex(0, 4));
    assertEquals("00" + attribute, hex(16, 18));
    assertEquals("0003", hex(64, 66));
    assertEquals(fields, readings.size());
    assertEquals(new BigInteger(hex, 16), find(readings, name).value());
  }

  @Test
  void whatThePortLacksIsNeverZero() {
    capabilities = 0;
    moreCapabilities = 0;
    PerformanceManager manager = manager();
    assertNull(find(manager.read(Group.STANDARD), "PortXmitWait").value());
    assertNull(find(manager.read(Group.EXTENDED), "*").value());
    status = 0x0C;
    assertEquals("- (not supported by the port)", find(manager.read(Group.RCVCC), "*").text());
    assertThrows(CommandFailure.class, () -> manager.reset(Group.RCVCC));
  }

  @Test
  void aSaturatedCounterSaysSoAndHasNoRate() {
    saturated = true;
    Reading reading = find(manager().read(Group.STANDARD), "LinkDownedCounter");
    assertEquals("255 (stopped at its maximum)", reading.since(reading, 1).text());
  }

  @Test
  void aResetSelectsEveryCounter() {
    manager().reset(Group.STANDARD);
    assertEquals("02", hex(3, 4));
    assertEquals("0003ffff", hex(64, 68));
    assertEquals("03", hex(82, 83));
  }

  private PerformanceManager manager() {
    return new PerformanceManager(this::answer, "port", 3);
  }

  private byte[] answer(byte[] request) {
    requests.add(request);
    ByteBuffer answer = ByteBuffer.wrap(request.clone()).putShort(4, (short) status);
    for (int i = 0; i < 192; i++) {
      answer.put(64 + i, (byte) (saturated ? -1 : i));
    }
    if (answer.getShort(16) == 1) {
      answer.putShort(66, (short) capabilities).putInt(68, moreCapabilities << 5);
    }
    return answer.array();
  }

  private String hex(int from, int to) {
    return HexFormat.of().formatHex(requests.getLast(), from, to);
  }

  private static Reading find(List<Reading> readings, String name) {
    return readings.stream()
        .filter(reading -> reading.name().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
