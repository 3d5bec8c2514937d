package io.rrdma.transport.link;

import io.rrdma.verbs.engine.SharedFiles;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a connection knows of its engine. It claims room for a send, fills it and posts it. A
 * completion says where a received send is, which stays there until it is released. Rooms are
 * posted in the order of their claims. For the loop's thread.
 */
public interface Link {
  long NO_ROOM = 0;

  /** Whether a claim would succeed. If not, a completion or a call to the agenda will follow. */
  boolean hasRoom();

  /** The size of the next claim if it is a wide one, and else 0. */
  int wideBytes();

  /** How many wide claims would succeed. */
  int wideRooms();

  /** How many rooms will come free with no further send. */
  int completing();

  /** The buffers that make claims wide, while they are in service. */
  WideBuffers wideSends();

  Receives receives();

  /** Null unless the two ends share memory. They must be connected. */
  @Nullable SharedFiles files();

  /** Lends the room for one send, after {@link #hasRoom}, and returns its address. */
  long claim();

  /**
   * Likewise, for the only claim, whose length is known and which is posted before any other call.
   */
  long claim(int length);

  /** The memory that holds the newest claim. */
  UnsafeBuffer claimed();

  /** Gives the newest claim back. */
  void abandon();

  /**
   * Sends the start of the oldest claim, by the next {@link #flush}. Its room may be free at once.
   */
  void post(int length);

  /** Throws if the device has refused a send, now or in an earlier call. */
  void flush();

  /** Like {@link #flush}, but leaves a refusal to that. */
  void push();

  /** The room for a shortest send that passes all other claims, or {@link #NO_ROOM}. */
  long claimUrgent();

  /** Sends the urgent claim at once. A refusal is left to {@link #flush}. */
  void postUrgent();

  /** Takes the completion of a send. */
  void onSent(long id);

  /** How many rooms have come free since the last call, or were posted and will not say so. */
  int countFreed();

  /**
   * Takes the completion of a receive, and returns the offset of its bytes in {@link #received}.
   */
  int onReceived(long id, int immediate);

  void onReceiveFailed();

  UnsafeBuffer received();

  /** Takes back the sends that were received, which lets the peer make as many more. */
  int release();

  /** Called at long intervals, so that a quiet link can give memory back. */
  void onTick();

  /** Once the connection is broken, whether nothing more will complete. If not, a flush follows. */
  boolean isIdle();

  /** Frees every claim, once the queue pair is destroyed. */
  void close();
}
