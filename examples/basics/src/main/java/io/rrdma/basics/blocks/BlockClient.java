package io.rrdma.basics.blocks;

import static io.rrdma.basics.blocks.BlockProtocol.ATTACH;
import static io.rrdma.basics.blocks.BlockProtocol.BLOCK_BYTES;
import static io.rrdma.basics.blocks.BlockProtocol.GET;
import static io.rrdma.basics.blocks.BlockProtocol.PUT;
import static io.rrdma.basics.blocks.BlockProtocol.SLOTS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.rrdma.transport.Access;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.OfferResult;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.agrona.DirectBuffer;
import org.agrona.collections.IntArrayList;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Checks that every block of a server's file holds the pattern of a seed. Arguments: an address,
 * the seed, and {@code --overwrite} to write the pattern first.
 */
public final class BlockClient implements ConnectionHandler {
  private static final Duration TICK = Duration.ofMillis(100);
  private static final int WORDS = BLOCK_BYTES / Long.BYTES;

  private final Transport transport;
  private final Region buffer;
  private final long seed;
  private final UnsafeBuffer message = new UnsafeBuffer(new byte[RemoteRegion.BYTES]);
  private final IntArrayList freeSlots = new IntArrayList();
  private @Nullable Grant grant;
  private @Nullable RuntimeException failure;
  private long blocks = -1;

  private BlockClient(Transport transport, long seed) {
    this.transport = transport;
    this.seed = seed;
    buffer = transport.allocate((long) SLOTS * BLOCK_BYTES);
    for (int slot = 0; slot < SLOTS; slot++) {
      freeSlots.addInt(slot);
    }
  }

  public static void main(String[] args) {
    boolean overwrite = args.length == 3 && args[2].equals("--overwrite");
    if (args.length != 2 && !overwrite) {
      System.err.println("Usage: BlockClient ADDRESS SEED [--overwrite]");
      System.exit(2);
    }
    System.out.println(check(args[0], Long.parseLong(args[1]), overwrite) + " blocks are right");
  }

  /** Returns the number of blocks, or throws at the first wrong one. */
  static long check(String address, long seed, boolean overwrite) {
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      BlockClient client = new BlockClient(transport, seed);
      Connection connection = transport.connect(address, client);
      client.attach(connection);
      if (overwrite) {
        client.requestAll(connection, PUT);
      }
      client.requestAll(connection, GET);
      return client.blocks;
    }
  }

  static long pattern(long seed, long block, int word) {
    return (seed * 31 + block * WORDS + word) * 0x9E3779B97F4A7C15L;
  }

  @Override
  public void onConnected(Connection connection) {
    buffer.grant(connection, 0, buffer.memory().byteSize(), Access.READ_WRITE, 0);
  }

  @Override
  public void onGranted(Connection connection, long token, Grant made) {
    grant = made;
    made.remote().encode(message, 0);
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer answer, int offset, int length) {
    long number = answer.getLong(offset);
    if (stream == ATTACH) {
      blocks = number;
      return;
    }
    if (stream == GET) {
      verify(BlockProtocol.block(number), BlockProtocol.slot(number));
    }
    freeSlots.addInt(BlockProtocol.slot(number));
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    failure = cause;
  }

  @Override
  public void onClosed(Connection connection, @Nullable RdmaException cause) {
    failure = cause != null ? cause : new IllegalStateException("The server closed the connection");
  }

  private void attach(Connection connection) {
    pollUntil(() -> grant != null);
    send(connection, ATTACH, RemoteRegion.BYTES);
    pollUntil(() -> blocks >= 0);
  }

  private void requestAll(Connection connection, int kind) {
    for (long block = 0; block < blocks; block++) {
      pollUntil(() -> !freeSlots.isEmpty());
      int slot = freeSlots.popInt();
      for (int word = 0; word < WORDS; word++) {
        long value = kind == PUT ? pattern(seed, block, word) : 0;
        buffer.memory().setAtIndex(JAVA_LONG, (long) slot * WORDS + word, value);
      }
      message.putLong(0, BlockProtocol.request(block, slot));
      send(connection, kind, Long.BYTES);
    }
    pollUntil(() -> freeSlots.size() == SLOTS);
  }

  private void verify(long block, int slot) {
    for (int word = 0; word < WORDS && failure == null; word++) {
      long found = buffer.memory().getAtIndex(JAVA_LONG, (long) slot * WORDS + word);
      if (found != pattern(seed, block, word)) {
        failure = new IllegalStateException("Block " + block + " is wrong at word " + word);
      }
    }
  }

  private void send(Connection connection, int stream, int length) {
    pollUntil(() -> connection.offer(stream, message, 0, length) == OfferResult.ACCEPTED);
  }

  private void pollUntil(BooleanSupplier condition) {
    while (failure == null && !condition.getAsBoolean()) {
      transport.poll(TICK);
    }
    if (failure != null) {
      throw failure;
    }
  }
}
