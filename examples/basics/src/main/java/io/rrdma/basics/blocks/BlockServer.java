package io.rrdma.basics.blocks;

import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Listener;
import io.rrdma.transport.Region;
import io.rrdma.transport.Threading;
import io.rrdma.transport.Transport;
import io.rrdma.verbs.RdmaException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;

/**
 * Serves the blocks of a file from the thread that calls it. Arguments: an address and the file.
 */
public final class BlockServer implements ConnectionHandler {
  private static final Duration TICK = Duration.ofMillis(100);

  private final Region file;

  private BlockServer(Region file) {
    this.file = file;
  }

  public static void main(String[] args) {
    if (args.length != 2) {
      System.err.println("Usage: BlockServer ADDRESS FILE");
      System.exit(2);
    }
    serve(
        args[0],
        Path.of(args[1]),
        bound -> System.out.println("listening on " + bound),
        () -> true);
  }

  static void serve(String address, Path path, Consumer<String> onReady, BooleanSupplier running) {
    try (Transport transport = Transport.builder().threading(Threading.CALLER).build()) {
      Region file = transport.map(path);
      Listener listener = transport.listen(address, new BlockServer(file));
      onReady.accept(listener.address().toString());
      while (running.getAsBoolean()) {
        transport.poll(TICK); // Messages and completions reach the handler here.
      }
      file.memory().force();
    }
  }

  @Override
  public void onConnected(Connection connection) {
    connection.attach(new BlockSession(connection, file));
  }

  @Override
  public void onMessage(
      Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
    session(connection).onMessage(stream, buffer, offset, length);
  }

  @Override
  public void onCompletion(Connection connection, long token, long result) {
    session(connection).onCompletion(token);
  }

  @Override
  public void onWritable(Connection connection) {
    session(connection).resume();
  }

  @Override
  public void onFailure(Connection connection, long token, RdmaException cause) {
    connection.abort(cause);
  }

  private static BlockSession session(Connection connection) {
    return (BlockSession) Objects.requireNonNull(connection.attachment());
  }
}
