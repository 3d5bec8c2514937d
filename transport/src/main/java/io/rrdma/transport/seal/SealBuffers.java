package io.rrdma.transport.seal;

import io.rrdma.transport.link.FixedBuffer;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * The arrays in which one loop seals and opens sends. They are private, so no peer can change a
 * record while it is checked, and on the heap, where the JDK's ciphers are fastest. The directions
 * have their own, since a handler sends while it reads.
 */
@SuppressWarnings("ByteBufferBackingArray")
public final class SealBuffers {
  /** An engine wants room for the longest record that it knows, whatever it is given. */
  static final int SLACK_BYTES = 40 << 10;

  /** An array that grows on demand, as the JDK sees it and as Agrona does. */
  static final class Area {
    private ByteBuffer nio = ByteBuffer.allocate(0);
    private UnsafeBuffer view = new FixedBuffer(nio.array());

    /** Forgets the contents, and has room for at least so many bytes. */
    ByteBuffer clear(int bytes) {
      if (nio.capacity() < bytes) {
        ByteBuffer larger = ByteBuffer.allocate(bytes + bytes / 4);
        view = new FixedBuffer(larger.array());
        nio = larger;
      }
      return nio.clear();
    }

    UnsafeBuffer view() {
      return view;
    }
  }

  final Area sealed = new Area();
  final Area toOpen = new Area();
  final Area opened = new Area();
}
