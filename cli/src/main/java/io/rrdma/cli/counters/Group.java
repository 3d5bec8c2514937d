package io.rrdma.cli.counters;

import static io.rrdma.cli.counters.Reading.EVENTS;
import static io.rrdma.cli.counters.Reading.PACKETS;
import static io.rrdma.cli.counters.Reading.TICKS;
import static io.rrdma.cli.counters.Reading.WORDS;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The attributes of InfiniBand's performance management. They and their fields have perfquery's
 * names.
 */
enum Group {
  STANDARD(0x12),
  EXTENDED(0x1D),
  OPRCVCOUNTERS(0x17),
  FLOWCTLCOUNTERS(0x18),
  VLOPPACKETS(0x19),
  VLOPDATA(0x1A),
  VLXMITFLOWCTLERRORS(0x1B),
  VLXMITCOUNTERS(0x1C),
  SWPORTVLCONG(0x30),
  RCVCC(0x31),
  SLRCVFECN(0x32),
  SLRCVBECN(0x33),
  XMITCC(0x34),
  VLXMITTIMECC(0x35);

  /** Capabilities: ClassPortInfo's first mask, with its second above it. */
  static final long EXTENDED_ALL = 1 << 9;

  static final long EXTENDED_BASIC = 1 << 10;
  static final long XMIT_WAIT = 1 << 12;
  static final long QP1_DROPPED = 1 << 15;
  static final long EXTENDED_ERRORS = 1 << 17;

  private static final List<String> ERRORS =
      List.of(
          "SymbolErrorCounter",
          "LinkErrorRecoveryCounter",
          "LinkDownedCounter",
          "PortRcvErrors",
          "PortRcvRemotePhysicalErrors",
          "PortRcvSwitchRelayErrors",
          "PortXmitDiscards",
          "PortXmitConstraintErrors",
          "PortRcvConstraintErrors",
          "LocalLinkIntegrityErrors",
          "ExcessiveBufferOverrunErrors");

  /**
   * The widths of those errors in the standard group, where CounterSelect2 precedes the last two.
   */
  private static final List<Integer> ERROR_BITS = List.of(16, 8, 8, 16, 16, 16, 16, 8, 8, 4, 4);

  /**
   * A big-endian field of the attribute.
   *
   * @param needs the capability without which it holds nothing, or 0
   */
  record Field(String name, int firstBit, int bits, String unit, long needs) {
    BigInteger read(byte[] attribute) {
      return new BigInteger(1, attribute)
          .shiftRight(8 * attribute.length - firstBit - bits)
          .and(maximum());
    }

    BigInteger maximum() {
      return BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
    }
  }

  final int attribute;

  Group(int attribute) {
    this.attribute = attribute;
  }

  List<Field> fields() {
    Layout layout = new Layout();
    return (switch (this) {
          case STANDARD -> standard(layout);
          case EXTENDED -> extended(layout);
          case OPRCVCOUNTERS ->
              layout.add("PortOpRcvPkts", 32, PACKETS).add("PortOpRcvData", 32, WORDS);
          case FLOWCTLCOUNTERS ->
              layout.add("PortXmitFlowPkts", 32, PACKETS).add("PortRcvFlowPkts", 32, PACKETS);
          case VLOPPACKETS -> layout.lanes("PortVLOpPackets", 16, 16, PACKETS);
          case VLOPDATA -> layout.lanes("PortVLOpData", 16, 32, WORDS);
          case VLXMITFLOWCTLERRORS -> layout.lanes("PortVLXmitFlowCtlUpdateErrors", 16, 2, EVENTS);
          case VLXMITCOUNTERS -> layout.lanes("PortVLXmitWait", 16, 16, TICKS);
          case SWPORTVLCONG -> layout.lanes("SWPortVLCongestion", 16, 16, PACKETS);
          case RCVCC ->
              layout.add("PortPktRcvFECN", 32, PACKETS).add("PortPktRcvBECN", 32, PACKETS);
          case SLRCVFECN -> layout.lanes("PortSLRcvFECN", 16, 32, PACKETS);
          case SLRCVBECN -> layout.lanes("PortSLRcvBECN", 16, 32, PACKETS);
          case XMITCC -> layout.add("PortXmitTimeCong", 32, TICKS);
          case VLXMITTIMECC -> layout.lanes("PortVLXmitTimeCong", 15, 32, TICKS);
        })
        .fields;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static Layout standard(Layout layout) {
    for (int i = 0; i < ERRORS.size(); i++) {
      layout.skip(i == ERRORS.size() - 2 ? 8 : 0).add(ERRORS.get(i), ERROR_BITS.get(i), EVENTS);
    }
    layout.add("QP1Dropped", 16, PACKETS, QP1_DROPPED).add("VL15Dropped", 16, PACKETS);
    return traffic(layout, 32).add("PortXmitWait", 32, TICKS, XMIT_WAIT);
  }

  private static Layout extended(Layout layout) {
    traffic(layout.skip(32), 64);
    for (String kind : List.of("UnicastXmit", "UnicastRcv", "MulticastXmit", "MulticastRcv")) {
      layout.add("Port" + kind + "Pkts", 64, PACKETS, EXTENDED_ALL);
    }
    ERRORS.forEach(name -> layout.add(name, 64, EVENTS, EXTENDED_ERRORS));
    return layout
        .add("VL15Dropped", 64, PACKETS, EXTENDED_ERRORS)
        .add("PortXmitWait", 64, TICKS, EXTENDED_ERRORS)
        .add("QP1Dropped", 64, PACKETS, EXTENDED_ERRORS);
  }

  private static Layout traffic(Layout layout, int bits) {
    return layout
        .add("PortXmitData", bits, WORDS)
        .add("PortRcvData", bits, WORDS)
        .add("PortXmitPkts", bits, PACKETS)
        .add("PortRcvPkts", bits, PACKETS);
  }

  /** Lays fields end to end, after the four bytes that select the port and the counters. */
  private static final class Layout {
    private final List<Field> fields = new ArrayList<>();
    private int nextBit = 32;

    Layout add(String name, int bits, String unit) {
      return add(name, bits, unit, 0);
    }

    Layout add(String name, int bits, String unit, long needs) {
      fields.add(new Field(name, nextBit, bits, unit, needs));
      return skip(bits);
    }

    Layout lanes(String name, int count, int bits, String unit) {
      for (int lane = 0; lane < count; lane++) {
        add(name + lane, bits, unit);
      }
      return this;
    }

    Layout skip(int bits) {
      nextBit += bits;
      return this;
    }
  }
}
