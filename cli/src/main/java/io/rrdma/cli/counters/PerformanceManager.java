package io.rrdma.cli.counters;

import io.rrdma.cli.console.CommandFailure;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;

/** Reads and resets one port's counters with management datagrams. */
final class PerformanceManager {
  static final int MANAGEMENT_CLASS = 0x04;
  static final int DATAGRAM_BYTES = 256;

  private static final int STATUS_OFFSET = 4;
  private static final int TRANSACTION_OFFSET = 8;
  private static final int ATTRIBUTE_ID_OFFSET = 16;
  private static final int ATTRIBUTE_OFFSET = 64;
  private static final int GET = 1;
  private static final int SET = 2;
  private static final int CLASS_PORT_INFO = 0x01;
  private static final int INVALID_FIELD = 0x1C;

  private final UnaryOperator<byte[]> agent;
  private final String label;
  private final int port;
  private final long capabilities;
  private int transaction;

  /** The agent's refusal of one request. */
  private static final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    Refusal(int status) {
      super(
          switch (status) {
            case 0x08, 0x0C -> "not supported by the port";
            case INVALID_FIELD -> "refused: the node may have no such port";
            default -> "refused with status 0x%04x".formatted(status);
          });
    }
  }

  /** Takes a function that sends a datagram and returns the answer. */
  PerformanceManager(UnaryOperator<byte[]> agent, String label, int port) {
    this.agent = agent;
    this.label = label;
    this.port = port;
    try {
      ByteBuffer info = ByteBuffer.wrap(exchange(GET, CLASS_PORT_INFO, attribute()));
      capabilities = info.getChar(2) | ((long) (info.getInt(4) >>> 5) << 16);
    } catch (Refusal e) {
      throw new CommandFailure(label + " does not tell its capabilities: " + e.getMessage(), e);
    }
  }

  List<Reading> read(Group group) {
    try {
      if (group == Group.EXTENDED
          && (capabilities & (Group.EXTENDED_ALL | Group.EXTENDED_BASIC)) == 0) {
        throw new Refusal(0x0C);
      }
      byte[] attribute = exchange(GET, group.attribute, attribute());
      return group.fields().stream().map(field -> decode(group, field, attribute)).toList();
    } catch (Refusal e) {
      return List.of(Reading.missing(label, group.toString(), "*", String.valueOf(e.getMessage())));
    }
  }

  void reset(Group group) {
    ByteBuffer select = attribute().putShort(2, (short) 0xFFFF);
    if (group == Group.STANDARD) {
      select.put(18, (byte) ((has(Group.XMIT_WAIT) ? 1 : 0) | (has(Group.QP1_DROPPED) ? 2 : 0)));
    } else if (group == Group.EXTENDED && has(Group.EXTENDED_ERRORS)) {
      select.putInt(4, 0x3FFF);
    }
    try {
      exchange(SET, group.attribute, select);
    } catch (Refusal e) {
      throw new CommandFailure(
          "Cannot reset the " + group + " counters of " + label + ": " + e.getMessage(), e);
    }
  }

  private Reading decode(Group group, Group.Field field, byte[] attribute) {
    if (!has(field.needs())) {
      return Reading.missing(label, group.toString(), field.name(), "not supported by the port");
    }
    BigInteger value = field.read(attribute);
    return Reading.of(
        label,
        group.toString(),
        field.name(),
        value,
        field.unit(),
        value.equals(field.maximum()) ? "stopped at its maximum" : null);
  }

  private boolean has(long capability) {
    return (capabilities & capability) == capability;
  }

  private ByteBuffer attribute() {
    return ByteBuffer.allocate(DATAGRAM_BYTES - ATTRIBUTE_OFFSET).put(1, (byte) port);
  }

  private byte[] exchange(int method, int attributeId, ByteBuffer attribute) throws Refusal {
    ByteBuffer request =
        ByteBuffer.allocate(DATAGRAM_BYTES)
            .put(new byte[] {1, MANAGEMENT_CLASS, 1, (byte) method})
            .putLong(TRANSACTION_OFFSET, ++transaction)
            .putShort(ATTRIBUTE_ID_OFFSET, (short) attributeId)
            .put(ATTRIBUTE_OFFSET, attribute, 0, attribute.capacity());
    byte[] answer = agent.apply(request.array());
    int status = ByteBuffer.wrap(answer).getChar(STATUS_OFFSET);
    if (status != 0) {
      throw new Refusal(status);
    }
    return Arrays.copyOfRange(answer, ATTRIBUTE_OFFSET, DATAGRAM_BYTES);
  }
}
