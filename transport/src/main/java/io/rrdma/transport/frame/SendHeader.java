package io.rrdma.transport.frame;

/**
 * The first word of a send, between ends that both have {@link Hello#GROWING_WINDOW}. Between
 * others it is the credits alone.
 *
 * <pre>
 *   bit   0         12     24       25         26
 *         | credits | wide | waited | gives up | 0 |
 * </pre>
 *
 * "Wide" is how many wide receives the sender of the word has, or 0.
 */
public final class SendHeader {
  public static final int CREDITS = 0xFFF;

  /** This send has waited for a credit. */
  public static final int WAITED = 1 << 24;

  /** Its sender has no more use for wide receives, and makes no more wide sends. */
  public static final int GIVES_UP = 1 << 25;

  private static final int WIDE_SHIFT = 12;

  /** With its header, such a send fits one iWARP segment. */
  private static final int USUAL_WIDE_BYTES = (64 << 10) - 64;

  private SendHeader() {}

  public static int ofWide(int receives) {
    return receives << WIDE_SHIFT;
  }

  public static int wide(int word) {
    return (word >>> WIDE_SHIFT) & CREDITS;
  }

  /** The size of a wide receive, from that of the sends that the ends have agreed on. */
  public static int wideBytes(int sendBytes) {
    return Math.max(sendBytes, Math.min(8 * sendBytes - 64, USUAL_WIDE_BYTES));
  }
}
