package io.rrdma.transport.flow;

import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.transport.room.Room;
import java.util.Deque;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A large message that is not yet sent in full. One object serves many, one after another. */
final class Unsent extends ReadyTask {
  private static final byte[] NONE = {};

  /** How far it has come, apart from its fragments. */
  enum Stage {
    /** The peer has not heard of it. */
    NEW,
    BEGUN,
    /** It has begun, and the peer must be told that the rest will not come. */
    DISCARDED,
    DONE
  }

  /** Its bytes, from offset 0. Those that are sent may be missing. */
  final UnsafeBuffer bytes = new UnsafeBuffer(NONE);

  int stream;
  int length;

  /** How many of its bytes have been sent. */
  int position;

  Stage stage = Stage.DONE;

  // Where its bytes are: in a room, in a slot of the pool, or lent by the application.
  @Nullable Room room;
  int slot;
  long ticket;
  @Nullable Runnable onReturn;

  private final Deque<Unsent> spares;

  Unsent(Deque<Unsent> spares) {
    this.spares = spares;
  }

  Unsent start(int stream, int length) {
    this.stream = stream;
    this.length = length;
    position = slot = 0;
    stage = Stage.NEW;
    return this;
  }

  /** Lets go of the bytes, and becomes a spare. */
  void recycle() {
    bytes.wrap(NONE);
    room = null;
    onReturn = null;
    spares.push(this);
  }

  /**
   * Returns lent bytes. That is a task, so that the application never runs in the middle of a step.
   */
  @Override
  protected void onReady() {
    Runnable action = Objects.requireNonNull(onReturn);
    recycle();
    action.run();
  }
}
