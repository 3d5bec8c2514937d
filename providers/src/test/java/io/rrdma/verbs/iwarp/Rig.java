package io.rrdma.verbs.iwarp;

import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.ReceiveRequest;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.Handshake;
import io.rrdma.verbs.iwarp.wire.IwarpViolation;
import io.rrdma.verbs.iwarp.wire.MpaFrame;
import io.rrdma.verbs.soft.SoftFault;
import io.rrdma.verbs.soft.SoftQueuePair;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** A responder's whole receiving path without a socket, so that a test decides each read's size. */
final class Rig implements AutoCloseable {
  static final int RECEIVES = 4;
  static final int RECEIVE_BYTES = Memory.PART / RECEIVES;

  private final Driver driver = new Driver();
  private final Host host = new Host(driver, new EngineOptions(true, false, null), driver.errors());
  private final CompletionQueue completions = host.device.createCompletionQueue(16, () -> {});
  final Memory memory = new Memory(host.device);

  /** Holds the receives, one after another. */
  MemoryRegion receives = memory.receives;

  /** Is run after each part of a stream. */
  Runnable atCut = () -> {};

  /**
   * Plays a stream to a new queue pair, cut before each of the ascending {@code cuts}. That queue
   * pair has {@link #RECEIVES} receives, and reads 8 bytes into the granted region once it may.
   *
   * @return everything that could be seen: completions, the end, the memory and the answers
   */
  List<String> play(byte[] stream, int... cuts) {
    memory.block.fill((byte) 0);
    Run run = new Run();
    try (run) {
      int start = 0;
      for (int i = 0; i <= cuts.length && !run.ended; i++) {
        int end = i < cuts.length ? cuts[i] : stream.length;
        run.feed(ByteBuffer.wrap(stream, start, end - start));
        start = end;
        atCut.run();
      }
      run.output.flush();
      completions.poll(
          c -> run.seen.add(c.id() + " " + c.status() + " " + c.length() + " " + c.immediate()),
          16);
    }
    run.seen.add(HexFormat.of().formatHex(memory.bytes()));
    run.seen.add(HexFormat.of().formatHex(run.socket.written.toByteArray()));
    return run.seen;
  }

  @Override
  public void close() {
    host.close();
    driver.close();
  }

  private final class Run implements Segmenter.Owner, AutoCloseable {
    final List<String> seen = new ArrayList<>();
    final FakeSocket socket = new FakeSocket();
    final Output output = new Output(host.outbound, socket);
    final Segmenter sender = new Segmenter(this, output);
    final Input input = new Input(host.inbound, host.inboundViews, socket);
    final SoftQueuePair queuePair =
        host.device.createQueuePair(memory.domain, QueuePairConfig.of(completions, 2, RECEIVES));
    final Placer placer;
    boolean ended;

    Run() {
      ReadyExchange opening =
          new ReadyExchange(InetAddress.getLoopbackAddress(), output, sender, this::resume);
      placer = new Placer(opening, sender, queuePair.context.inlet, cause -> end("told " + cause));
      int bytes = (int) receives.memory().byteSize() / RECEIVES;
      for (int i = 0; i < RECEIVES; i++) {
        queuePair.post(new ReceiveRequest().receive(i).segment(receives, (long) i * bytes, bytes));
      }
      queuePair.context.establish(sender, 2, 2, 0);
      queuePair.post(new SendRequest().read(9, 0, 2).segment(memory.granted, 0, 8));
      Handshake terms = new Handshake(new byte[0], 2, 2, 0, 0);
      MpaFrame request = Terms.request(terms);
      opening.respond(Terms.reply(request, terms));
    }

    void feed(ByteBuffer bytes) {
      socket.arriving = bytes;
      try {
        while (bytes.hasRemaining() && !ended) {
          host.inbound.memory().asSlice(0, 256).fill((byte) -1); // As another stream's read would.
          input.read(placer);
        }
      } catch (IwarpViolation e) {
        end("found " + e.terminate());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void flush() {
      output.flush();
    }

    @Override
    public void onQueuePairEnded(SoftFault fault) {
      if (fault != null) {
        end("found " + Faults.toTerminate(fault, placer.isPlacingWrite()));
      }
    }

    @Override
    public void close() {
      queuePair.close();
    }

    private void resume() {
      queuePair.context.resume();
    }

    private void end(String why) {
      ended = true;
      seen.add(why + " " + HexFormat.of().formatHex(input.stop()));
      queuePair.context.fail(null);
    }
  }
}
