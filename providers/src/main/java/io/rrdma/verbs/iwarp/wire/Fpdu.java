package io.rrdma.verbs.iwarp.wire;

/**
 * The layout of an FPDU: one DDP segment, framed by MPA. Big-endian, except for the CRC.
 *
 * <pre>
 *            0        2     3       4      8       12    16       20
 * tagged     | length | DDP | RDMAP | STag | address     | payload ...        | pad | CRC32C |
 * untagged   | length | DDP | RDMAP | 0    | queue | MSN | offset | payload ... | pad | CRC32C |
 * </pre>
 */
public final class Fpdu {
  static final int LENGTH_BYTES = 2;
  static final int CRC_BYTES = 4;

  static final int DDP_CONTROL = LENGTH_BYTES;
  static final int RDMAP_CONTROL = DDP_CONTROL + 1;
  static final int STAG = RDMAP_CONTROL + 1;
  static final int ADDRESS = STAG + 4;
  static final int TAGGED_PAYLOAD = ADDRESS + 8;
  static final int QUEUE = STAG + 4;
  static final int MSN = QUEUE + 4;
  static final int OFFSET = MSN + 4;
  static final int UNTAGGED_PAYLOAD = OFFSET + 4;

  static final int TAGGED = 0x80;
  static final int LAST = 0x40;
  static final int DDP_VERSION = 0x01;
  static final int DDP_VERSION_MASK = 0x03;
  static final int RDMAP_VERSION = 0x40;
  static final int RDMAP_VERSION_MASK = 0xC0;
  static final int OPCODE_MASK = 0x0F;

  static final int WRITE = 0;
  static final int READ_REQUEST = 1;
  static final int READ_RESPONSE = 2;
  static final int SEND = 3;
  static final int SEND_INVALIDATE = 4;
  static final int SEND_SOLICITED = 5;
  static final int SEND_SOLICITED_INVALIDATE = 6;
  static final int TERMINATE = 7;
  static final int IMMEDIATE = 8;
  static final int IMMEDIATE_SOLICITED = 9;
  static final int ATOMIC_REQUEST = 10;
  static final int ATOMIC_RESPONSE = 11;

  static final int SEND_QUEUE = 0;
  static final int REQUEST_QUEUE = 1;
  static final int TERMINATE_QUEUE = 2;
  static final int ATOMIC_RESPONSE_QUEUE = 3;

  static final int READ_REQUEST_BYTES = 28;
  static final int IMMEDIATE_BYTES = 8;
  static final int ATOMIC_REQUEST_BYTES = 52;
  static final int ATOMIC_RESPONSE_BYTES = 12;
  static final int FETCH_AND_ADD = 0;
  static final int COMPARE_AND_SWAP = 2;

  /** The most that an FPDU adds to its payload. */
  public static final int MAX_OVERHEAD = UNTAGGED_PAYLOAD + 3 + CRC_BYTES;

  /** The longest FPDU that a peer can send. */
  public static final int MAX_BYTES = padded(LENGTH_BYTES + 0xFFFF) + CRC_BYTES;

  /** The longest payload of a Send's FPDU that needs no padding. */
  public static final int MAX_SEND_PAYLOAD = (LENGTH_BYTES + 0xFFFF - UNTAGGED_PAYLOAD) & -4;

  /** The longest FPDU that carries no application data. */
  public static final int MAX_CONTROL_BYTES = MAX_OVERHEAD + ATOMIC_REQUEST_BYTES;

  private Fpdu() {}

  static int padded(int bytes) {
    return (bytes + 3) & -4;
  }
}
