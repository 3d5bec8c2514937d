package io.rrdma.transport.seal;

import static io.rrdma.transport.seal.SealBuffers.SLACK_BYTES;

import java.nio.ByteBuffer;
import java.security.cert.Certificate;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * An engine's handshake. It may block, and takes milliseconds, so it never runs on a loop. One
 * thread at a time may use it.
 */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer here is a whole array.
final class TlsHandshake {
  /** The peer's bytes that the engine has yet to read. Some may follow the handshake. */
  final ByteQueue input = new ByteQueue();

  final ByteQueue output = new ByteQueue();

  /** The engine, once it can seal. */
  @Nullable SSLEngine finished;

  @Nullable Throwable failure;

  /** This end's own certificate, once it has shown one. */
  @Nullable Certificate shown;

  private final TlsOffer offer;
  private @Nullable SSLEngine engine;

  TlsHandshake(TlsOffer offer) {
    this.offer = offer;
  }

  static void runTasks(SSLEngine engine) {
    for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
      task.run();
    }
  }

  /** Goes as far as the input allows. After a failure the output has the alert, if there is one. */
  void advance() {
    try {
      if (engine == null) {
        engine = offer.newEngine();
        engine.beginHandshake();
      }
      ByteBuffer records = ByteBuffer.wrap(input.takeAll());
      ByteBuffer room = ByteBuffer.allocate(SLACK_BYTES);
      for (boolean going = true; going; ) {
        going = step(engine, records, room.clear());
      }
      input.add(records.array(), records.position(), records.remaining());
    } catch (Throwable e) {
      failure = e;
      finished = null;
      alert();
    }
  }

  private boolean step(SSLEngine open, ByteBuffer records, ByteBuffer room) throws SSLException {
    remember(open.getHandshakeSession());
    SSLEngineResult.HandshakeStatus status = open.getHandshakeStatus();
    switch (status) {
      case NEED_TASK -> runTasks(open);
      case NEED_WRAP -> requireOk(wrap(open, room));
      case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
        SSLEngineResult result = open.unwrap(records, room);
        if (result.getStatus() == SSLEngineResult.Status.BUFFER_UNDERFLOW) {
          return false;
        } else if (result.bytesProduced() > 0) {
          throw new SSLException("frames came before the handshake's end");
        }
        requireOk(result);
      }
      case FINISHED, NOT_HANDSHAKING -> {
        requireOk(wrap(open, room)); // It throws what a task has failed with.
        remember(open.getSession());
        finished = open;
        return false;
      }
    }
    return true;
  }

  private void remember(@Nullable SSLSession session) {
    if (shown == null && session != null && session.getLocalCertificates() != null) {
      shown = session.getLocalCertificates()[0];
    }
  }

  private SSLEngineResult wrap(SSLEngine open, ByteBuffer room) throws SSLException {
    SSLEngineResult result = open.wrap(ByteBuffer.allocate(0), room);
    output.add(room.array(), 0, room.position());
    return result;
  }

  private void alert() {
    SSLEngine failed = engine;
    try {
      if (failed != null) {
        failed.closeOutbound();
        ByteBuffer room = ByteBuffer.allocate(SLACK_BYTES);
        for (boolean more = true; more; ) {
          more = wrap(failed, room.clear()).bytesProduced() > 0;
        }
      }
    } catch (SSLException | RuntimeException | OutOfMemoryError unsaid) {
      // The peer then sees the connection end in the middle of the handshake.
    }
  }

  private static void requireOk(SSLEngineResult result) throws SSLException {
    if (result.getStatus() != SSLEngineResult.Status.OK) {
      throw new SSLException(
          result.getStatus() == SSLEngineResult.Status.CLOSED
              ? "it gave the handshake up, and its log says why"
              : "the engine is stuck at " + result);
    }
  }
}
