package io.rrdma.verbs.iwarp.wire;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * A long FPDU of a Send whose payload is read straight into its receive. Its CRC can only be
 * checked afterwards, and until then it completes nothing. What a failed receive holds is
 * undefined, which is not so of the target of a Write: those never come this way.
 */
public final class Landing {
  /** Where Sends go. */
  public interface Site {
    /** The address for the next segment's payload, or 0. It holds until the next read. */
    long roomForSend(int length);

    void onSendLanded(int length, boolean last, boolean solicited);
  }

  /** Below this, a system call for each FPDU costs more than the copy that it saves. */
  public static final int LEAST_BYTES = 32 * 1024;

  private final FpduParser parser;
  private final Views views;
  private final CRC32C crc = new CRC32C();

  /** The payload's bytes, or 0 while no FPDU is landing. */
  private int length;

  private int landed;
  private boolean last;
  private boolean solicited;

  /** Uses the first of the views, and leaves nothing in it. */
  public Landing(FpduParser parser, Views views) {
    this.parser = parser;
    this.views = views;
  }

  public boolean isUnderWay() {
    return length > 0;
  }

  /** How many bytes of the payload are still to come. */
  public int missing() {
    return length - landed;
  }

  /** Takes over the unfinished FPDU at {@code start} if it can, and returns the bytes it used. */
  public int begin(Staging staging, int start, int end, Site site) {
    if (!Views.AVAILABLE || !parser.isNextSend(staging, start, end)) {
      return 0;
    }
    ByteBuffer in = staging.bytes;
    int bytes = Fpdu.LENGTH_BYTES + in.getChar(start) - Fpdu.UNTAGGED_PAYLOAD;
    long room = bytes < LEAST_BYTES ? 0 : site.roomForSend(bytes);
    if (room == 0) {
      return 0;
    }
    int payload = start + Fpdu.UNTAGGED_PAYLOAD;
    length = bytes;
    landed = Math.min(bytes, end - payload);
    last = (in.get(start + Fpdu.DDP_CONTROL) & Fpdu.LAST) != 0;
    solicited = (in.get(start + Fpdu.RDMAP_CONTROL) & Fpdu.OPCODE_MASK) == Fpdu.SEND_SOLICITED;
    crc.reset();
    crc.update(staging.window(start, payload + landed));
    views.point(0, room, landed).put(staging.window(payload, payload + landed));
    return payload + landed - start;
  }

  /** Where the missing bytes go, or 0 if the site has taken its room away. */
  public long rest(Site site) {
    long room = site.roomForSend(length);
    return room == 0 ? 0 : room + landed;
  }

  /** Counts bytes that were read to the {@link #rest}. */
  public void onRead(long rest, int count) {
    crc.update(views.point(0, rest, count));
    landed += count;
  }

  /**
   * Ends the FPDU if its trailer lies between the staging's start and {@code end}.
   *
   * @return the trailer's size, or 0 if more bytes are needed
   * @throws IwarpViolation if the CRC is wrong
   */
  public int finish(Staging staging, int end, Site site) {
    int bytes = length;
    int padding = Fpdu.padded(bytes) - bytes;
    if (missing() > 0 || end < padding + Fpdu.CRC_BYTES) {
      return 0;
    }
    crc.update(staging.window(0, padding));
    if (staging.bytes.getInt(padding) != Staging.asOnWire(crc)) {
      throw new IwarpViolation(Terminate.BAD_CRC);
    }
    length = landed = 0;
    site.onSendLanded(bytes, last, solicited);
    parser.onSendPassed(bytes, last);
    return padding + Fpdu.CRC_BYTES;
  }
}
