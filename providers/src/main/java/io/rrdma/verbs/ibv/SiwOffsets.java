package io.rrdma.verbs.ibv;

/**
 * Keeps a context of siw from an offset that its library takes for an error. The kernel maps each
 * queue at the lowest free offset, so once that is 0x90000 the context could make no further queue.
 * An unused completion queue, made first, reaches past it.
 */
final class SiwOffsets {
  static final int VENDOR = 0x626d74;

  /** Of 32 bytes each, which the kernel does not count as locked. */
  private static final int ENTRIES = 32768;

  private long filler;

  /** For a context that has no queue yet. If the filler is refused, most programs do without. */
  void cover(long context, int vendor) {
    if (vendor == VENDOR) {
      filler = Verbs.call("ibv_create_cq", context, ENTRIES, 0, 0, 0).value();
    }
  }

  /** Comes before the context is closed. */
  void free() {
    if (filler != 0) {
      Verbs.call("ibv_destroy_cq", filler);
      filler = 0;
    }
  }
}
