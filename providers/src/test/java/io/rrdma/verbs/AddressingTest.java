package io.rrdma.verbs;

import static io.rrdma.verbs.GidEntry.Type.ROCE_V1;
import static io.rrdma.verbs.GidEntry.Type.ROCE_V2;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class AddressingTest {
  private static final long MAC = 0x0002_c9ab_cdefL;
  private static final InetAddress HOST = InetAddress.ofLiteral("192.0.2.7");
  private static final Gid LINK_LOCAL = Gid.linkLocal(MAC, OptionalInt.empty());
  private static final List<GidEntry> TABLE =
      List.of(
          new GidEntry(0, LINK_LOCAL, ROCE_V1, "eth0"),
          new GidEntry(1, LINK_LOCAL, ROCE_V2, "eth0"),
          new GidEntry(4, Gid.of(HOST), ROCE_V1, "eth0"),
          new GidEntry(5, Gid.of(HOST), ROCE_V2, "eth0"),
          new GidEntry(9, Gid.of(HOST), ROCE_V2, "eth0.100"));

  @Test
  void aLinkLocalGidHoldsItsMacAndVlan() {
    Gid tagged = Gid.linkLocal(MAC, OptionalInt.of(0x123));
    assertEquals("fe80:0000:0000:0000:0202:c9ff:feab:cdef", LINK_LOCAL.toString());
    assertEquals("fe80:0000:0000:0000:0202:c901:23ab:cdef", tagged.toString());
    assertEquals(MAC, tagged.mac().orElseThrow());
    assertEquals(OptionalInt.of(0x123), tagged.vlan());
    assertEquals(OptionalInt.empty(), LINK_LOCAL.vlan());
    assertTrue(Gid.of(HOST).mac().isEmpty());
    assertThrows(IllegalArgumentException.class, () -> Gid.linkLocal(MAC, OptionalInt.of(4096)));
  }

  @Test
  void anIpAddressBecomesAGid() {
    assertEquals("0000:0000:0000:0000:0000:ffff:c000:0207", Gid.of(HOST).toString());
    assertEquals(new Gid(0x2001_0db8L << 32, 1), Gid.of(InetAddress.ofLiteral("2001:db8::1")));
    assertFalse(Gid.of(HOST).isMulticast());
    assertTrue(Gid.of(InetAddress.ofLiteral("239.1.2.3")).isMulticast());
    assertTrue(Gid.of(InetAddress.ofLiteral("ff12::1")).isMulticast());
  }

  @Test
  void aGidIsChosenByAddressTypeAndInterface() {
    assertEquals(5, new GidChoice(null, null, null).among(TABLE).orElseThrow().index());
    assertEquals(4, new GidChoice(HOST, ROCE_V1, null).among(TABLE).orElseThrow().index());
    assertEquals(9, new GidChoice(HOST, null, " eth0.100").among(TABLE).orElseThrow().index());
    assertEquals(Optional.empty(), new GidChoice(HOST, ROCE_V1, "eth0.100").among(TABLE));
  }

  @Test
  @SuppressWarnings("unchecked")
  void aGidIsChosenAgainWhenItsPortsTableChanges() {
    List<GidEntry> table = new ArrayList<>(TABLE);
    List<Consumer<DeviceEvent>> listeners = new ArrayList<>();
    Device device =
        (Device)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Device.class},
                (_, method, arguments) -> {
                  if (method.getName().equals("gids")) {
                    return table;
                  }
                  listeners.add((Consumer<DeviceEvent>) arguments[0]);
                  return (Device.Registration) listeners::clear;
                });
    List<Integer> told = new ArrayList<>();
    new GidChoice(HOST, ROCE_V2, null)
        .follow(device, 1, choice -> told.add(choice.map(GidEntry::index).orElse(-1)));

    for (int index : new int[] {0, 5, 9}) {
      table.removeIf(entry -> entry.index() == index);
      listeners.getFirst().accept(new DeviceEvent(DeviceEvent.Type.GID_CHANGE, 1, 0));
    }
    assertEquals(List.of(5, 9, -1), told);
  }

  @Test
  void aRoceV2HeaderIsReadAsIpv4WhateverLiesBeforeIt() {
    byte[] header =
        HexFormat.of()
            .parseHex("60".repeat(20) + "4500003000004000" + "4011b6b4" + "c0000207" + "c0000201");
    assertEquals(
        new RoutingHeader(Gid.of(HOST), Gid.of(InetAddress.ofLiteral("192.0.2.1"))),
        RoutingHeader.read(MemorySegment.ofArray(header), 0));
  }

  @Test
  void adaptersAreNamedByTheirIds() {
    assertEquals(Optional.of("ConnectX-5"), AdapterNames.of(0x15b3, 0x1017));
    assertEquals(Optional.of("ConnectX-5 virtual function"), AdapterNames.of(0x02c9, 0x1018));
    assertEquals(Optional.empty(), AdapterNames.of(0x8086, 0x1017));
  }
}
