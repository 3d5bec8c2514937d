package io.rrdma.transport.link;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** The larger buffers that one direction of a busy connection has for a while. */
public final class WideBuffers {
  /** Registered memory within the loop's budget. */
  public interface Supply {
    /**
     * Starts to make a slab for so many buffers, unless the budget has no room.
     *
     * @param then gets it in a later turn, or null if that has failed
     */
    boolean obtain(int count, int bytes, Consumer<@Nullable Slab> then);

    /** Takes back a slab that the device no longer uses. */
    void giveBack(Slab slab);

    /** Charges the budget with bytes that need no slab, if it has room, or takes that back. */
    boolean promise(long bytes);
  }

  private final int most;
  private final int spare;

  private final Supply supply;
  private final Runnable onGrown;
  private final List<Slab> slabs = new ArrayList<>(0);
  private SendPool.Buffer[] all = {};
  private SendPool.Buffer[] free = {};
  private int freeCount;
  private int bufferBytes;
  private int active;
  private boolean wanted;
  private boolean obtaining;

  /**
   * Makes none yet.
   *
   * @param most how many may be asked for, which may be 0
   * @param spare how many more it then takes
   */
  WideBuffers(Supply supply, int most, int spare, Runnable onGrown) {
    this.spare = spare;
    this.supply = supply;
    this.most = most;
    this.onGrown = onGrown;
  }

  /** Asks for so many buffers in all, which come in a later turn or not at all. */
  public void growTo(int count, int bytes) {
    wanted = true;
    bufferBytes = bytes;
    active = all.length;
    int more = most == 0 ? 0 : Math.min(count, most) + spare - all.length;
    if (more > 0 && !obtaining) {
      obtaining = supply.obtain(more, more * stride(), this::add);
    }
  }

  /** Takes no more of them. They go once all have come back. */
  public void giveUp() {
    wanted = false;
    active = 0;
  }

  /** How many are in service. */
  public int count() {
    return active;
  }

  int bufferBytes() {
    return bufferBytes;
  }

  int freeCount() {
    return freeCount;
  }

  /** Takes the free buffer that was used last, and so is in the cache. */
  SendPool.Buffer take() {
    return free[--freeCount];
  }

  SendPool.Buffer get(int index) {
    return all[index];
  }

  void put(SendPool.Buffer buffer) {
    free[freeCount++] = buffer;
  }

  /** Frees them if they are given up and back. Nothing may be reading one. */
  void trim() {
    if (!wanted && freeCount > 0 && freeCount == all.length) {
      freeCount = 0;
      all = free = new SendPool.Buffer[0];
      slabs.forEach(supply::giveBack);
      slabs.clear();
    }
  }

  private void add(@Nullable Slab slab) {
    obtaining = false;
    if (slab == null) {
      return;
    }
    slabs.add(slab);
    int first = all.length;
    all = Arrays.copyOf(all, first + slab.bytes.capacity() / stride());
    free = Arrays.copyOf(free, all.length);
    for (int i = first; i < all.length; i++) {
      all[i] = slab.wideBuffer((i - first) * stride(), bufferBytes, i);
      put(all[i]);
    }
    active = wanted ? all.length : 0;
    onGrown.run();
  }

  private int stride() {
    return BitUtil.align(bufferBytes, BitUtil.CACHE_LINE_LENGTH);
  }
}
