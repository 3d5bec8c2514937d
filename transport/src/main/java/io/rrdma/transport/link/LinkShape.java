package io.rrdma.transport.link;

/**
 * How many sends a link may have under way, and how many of them share a completion.
 *
 * <p>A send that asks for no completion keeps its slot and its buffer until a later one has
 * completed. So a link that signals seldom has spare places, and its peer's window stays full.
 *
 * @param signalEvery at most so many sends share a completion
 * @param mostWide how many wide receives each end may have, which may be 0
 */
public record LinkShape(int window, int signalEvery, int mostWide) {
  /** How many urgent sends a link has posted at most. */
  static final int URGENT_SLOTS = 4;

  private static final int MOST_UNSIGNALLED = 64;

  /** Where a completion costs nothing to speak of, or only its own frees a buffer. */
  public static LinkShape signallingEach(int window) {
    return new LinkShape(window, 1, 0);
  }

  public static LinkShape signallingSeldom(int window) {
    return new LinkShape(window, Math.min(window + window / 4, MOST_UNSIGNALLED), 0);
  }

  public LinkShape withMostWide(int count) {
    return new LinkShape(window, signalEvery, count);
  }

  /** How many sends may be claimed and not yet complete, unless they are wide. */
  public int places() {
    return window + (signalEvery == 1 ? 0 : Math.min(window, MOST_UNSIGNALLED));
  }

  /** The send queue's slots that the link needs. The last is for a {@link Drain}. */
  public int sendDepth() {
    return Math.max(places(), mostWide == 0 ? 0 : mostWide + spareWide()) + URGENT_SLOTS + 1;
  }

  /** How many more wide send buffers there are than wide receives. */
  int spareWide() {
    return signalEvery - 1;
  }
}
