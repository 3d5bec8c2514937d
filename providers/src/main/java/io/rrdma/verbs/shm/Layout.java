package io.rrdma.verbs.shm;

import io.rrdma.verbs.soft.SoftMessage;

/**
 * The file that two ports share: two lanes, each written by one of them.
 *
 * <pre>
 * lane:    | control (4 KiB) | ring (256 KiB) | slack, for a record that runs over the end |
 *
 * record:  0       4      5       6        8           12          16
 *          | stamp | type | flags | length | target QP | source QP | extension | payload |
 * </pre>
 *
 * A record starts on a pair of cache lines, and its length counts the payload alone.
 */
final class Layout {
  /** Covers this layout, the key table's, the greeting and the order of the enums that cross. */
  static final int VERSION = 1;

  static final int LINE = 64;

  /** Processors fetch cache lines in pairs, so a short record costs its reader one miss. */
  static final int PAIR = 2 * LINE;

  static final int RING_BYTES = 256 * 1024;
  static final int MAX_PAYLOAD = 16 * 1024;
  static final int MAX_RECORD = MAX_PAYLOAD + PAIR;

  // Words with different writers are a pair apart.
  static final int HEAD = 0;
  static final int HOLDING = HEAD + 8;
  static final int READER_ASLEEP = HEAD + PAIR;
  static final int WRITER_WAITING = READER_ASLEEP + PAIR;
  static final int WRITER_LEFT = WRITER_WAITING + PAIR;
  static final int WRITER_HAS_KEYS = WRITER_LEFT + 4;
  static final int WRITER_MAPS_SOURCES = WRITER_LEFT + LINE;
  static final int TICKETS = 3072;
  static final int RING = 4096;
  static final int LANE_BYTES = RING + RING_BYTES + MAX_PAYLOAD + 4096;

  /** Stamps wrap within the first lap, so that a mistake there shows in every short run. */
  static final long FIRST_POSITION = ((1L << Integer.SIZE) - 16) * LINE;

  static final int STAMP = 0;
  static final int WORD = STAMP + 4;
  static final int ENDS = WORD + 4;
  static final int HEADER = ENDS + 8;

  // The extension, which every record but a plain send has.
  static final int KEY = HEADER;
  static final int IMMEDIATE = KEY + 4;
  static final int ADDRESS = IMMEDIATE + 4;
  static final int SPAN = ADDRESS + 8;
  static final int TAG = SPAN + 4;
  static final int OPERAND = TAG + 4;
  static final int SECOND_OPERAND = OPERAND + 8;
  static final int EXTENDED_HEADER = LINE;

  // Types 0 to 6 are the operations of SoftMessage.
  static final int PLAIN_SEND = 7;
  static final int FAULT = 8;
  static final int PAUSE = 9;
  static final int RESUME = 10;
  static final int SET_UP = 11;
  static final int DATAGRAM = 12;
  static final int XRC_OPEN = 13;

  // Only between ports that have set WRITER_MAPS_SOURCES. The first three bear a file's number.
  static final int SOURCE_OFFERED = 32;
  static final int SOURCE_MAPPED = 33;
  static final int SOURCE_FREED = 34;
  static final int WRITE_PLACED = 35;

  // Flags 1, 2 and 4 are those of SoftMessage. The next three bits are the sender's RNR retries.
  static final int RETRIES_SHIFT = 3;

  /** A flag of each record of a message but the first. */
  static final int CONTINUED = 1 << 6;

  /** A flag of a write whose record only says where its bytes are: see {@link NamedWrites}. */
  static final int NAMED = 1 << 7;

  /** Numbers from here on name XRC queues and receivers, and are unique in the directory. */
  static final int FIRST_XRC_NUMBER = 0x80_0000;

  private Layout() {}

  static int word(int type, int flags, int length) {
    return length << 16 | flags << 8 | type;
  }

  static int type(int word) {
    return word & 0xff;
  }

  static int flags(int word) {
    return (word >>> 8) & 0xff;
  }

  static int length(int word) {
    return word >>> 16;
  }

  /** The two queue pairs' numbers, as the one word that a record has for them. */
  static long ends(int target, int source) {
    return (long) source << 32 | Integer.toUnsignedLong(target);
  }

  /** The ends of a record that goes the other way. */
  static long reverse(long ends) {
    return Long.rotateLeft(ends, 32);
  }

  static int source(long ends) {
    return (int) (ends >>> 32);
  }

  /** Whether a record is a whole send with no immediate data. */
  static boolean isWholePlainSend(int word) {
    return type(word) == PLAIN_SEND
        && (flags(word) & (SoftMessage.LAST | CONTINUED)) == SoftMessage.LAST;
  }

  static int headerBytes(int word) {
    return type(word) == PLAIN_SEND ? HEADER : EXTENDED_HEADER;
  }

  static int recordBytes(int word) {
    return (headerBytes(word) + length(word) + PAIR - 1) & -PAIR;
  }

  static int stamp(long position) {
    return (int) (position >>> 6);
  }

  static long offset(long position) {
    return RING + (position & (RING_BYTES - 1));
  }
}
