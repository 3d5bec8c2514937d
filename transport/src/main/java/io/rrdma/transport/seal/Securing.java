package io.rrdma.transport.seal;

import static io.rrdma.transport.frame.Frames.violation;

import io.rrdma.cm.Address;
import io.rrdma.transport.flow.Inbound;
import io.rrdma.transport.frame.Fault;
import io.rrdma.transport.frame.Frames;
import io.rrdma.transport.tls.TlsIdentity;
import io.rrdma.verbs.RdmaException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A connection's TLS. After the handshake the client repeats its hello inside, and then the server
 * its own, which also tells the client that it is accepted. Only then is the connection secured.
 * For the loop's thread.
 */
public final class Securing {
  /** The connection. No method throws. */
  public interface Owner {
    void onSecured();

    /** {@code tell} is whether the peer has yet to learn of it. */
    void onTlsFailed(RdmaException cause, boolean tell);

    void onTlsClosed();

    void onFault(byte[] fault);

    void onViolation(RdmaException what);

    void onThrown(Throwable error);
  }

  public final TlsVoice voice;
  private final TlsOffer offer;
  private final Address peer;
  private final Inbound inbound;
  private final Sealer sealer;
  private final Owner owner;
  private final HandshakeRunner runner;
  private @Nullable Opener opener;
  private volatile @Nullable TlsIdentity identity;
  private String cipher = "handshake";
  private boolean secured;

  public Securing(
      TlsOffer offer, Address peer, TlsVoice voice, Inbound inbound, Executor loop, Owner owner) {
    this.offer = offer;
    this.peer = peer;
    this.voice = voice;
    this.owner = owner;
    this.inbound = inbound;
    sealer = voice.link.sealer;
    runner = new HandshakeRunner(offer, loop, this::onStep);
  }

  /** The client speaks first. */
  public void start() {
    if (!offer.accepted) {
      runner.run();
    }
  }

  public boolean isSecured() {
    return secured;
  }

  /** Whether the handshake is off the loop, and may yet say why the peer has left. */
  public boolean isBusy() {
    return runner.isBusy();
  }

  /** Any thread may call. */
  public @Nullable TlsIdentity identity() {
    return identity;
  }

  /** Gives up a handshake that is under way. */
  public void cancel() {
    runner.cancel();
  }

  /** In place of {@link Inbound#read}. */
  public boolean read(UnsafeBuffer send, int offset, int length) {
    inbound.readHeader(send, offset, length);
    int body = offset + Frames.SEND_HEADER_BYTES + Frames.HEADER_BYTES;
    int bytes = offset + length - body;
    if (inbound.isStopped() || length == Frames.SEND_HEADER_BYTES) {
      return false;
    }
    long header = bytes < 0 ? 0 : Frames.header(send, body - Frames.HEADER_BYTES);
    int type = Frames.length(header) == bytes ? Frames.type(header) : 0;
    if (type == Frames.PADDING) {
      return false;
    } else if (type != Frames.SEALED || (Frames.stream(header) & ~Frames.CONTINUED) != 0) {
      throw violation("it sent a frame outside TLS");
    } else if (opener == null) {
      runner.add(send, body, bytes);
      return false;
    }
    return open(opener, send, body, bytes, Frames.stream(header) == Frames.CONTINUED);
  }

  @Override
  public String toString() {
    return "tls=" + cipher;
  }

  private void onStep() {
    TlsHandshake handshake = runner.handshake;
    voice.agenda.flushLater();
    try {
      sealer.add(handshake.output.takeAll());
      boolean arrived = runner.handOver();
      if (handshake.failure != null) {
        fail(handshake.failure);
      } else if (handshake.finished != null) {
        onFinished(handshake.finished, handshake.input.takeAll());
      } else if (arrived) {
        runner.run();
      }
    } catch (RdmaException violation) {
      owner.onViolation(violation);
    } catch (RuntimeException | Error e) {
      owner.onThrown(e);
    }
  }

  private void onFinished(SSLEngine engine, byte[] rest) {
    Opener made = new Opener(engine, voice.link.buffers, inbound.maxSendBytes(), voice::answer);
    opener = made;
    sealer.start(engine);
    cipher = engine.getSession().getCipherSuite();
    TlsIdentity shown = identityOf(engine);
    // The JDK does not look at the dates of a certificate that is itself among the trusted ones.
    String dates = shown == null ? null : TlsCauses.outOfDate(shown.chain().getFirst());
    if (dates != null) {
      String whose = offer.accepted ? "client" : "server";
      owner.onTlsFailed(
          TlsCauses.of("The certificate of the %s %s %s".formatted(whose, peer, dates), null),
          true);
      return;
    }
    identity = shown;
    if (!offer.accepted) {
      repeatHello();
    }
    open(made, new UnsafeBuffer(rest), 0, rest.length, true);
  }

  private boolean open(
      Opener records, DirectBuffer source, int offset, int length, boolean continued) {
    int end;
    try {
      end = records.open(source, offset, length, continued);
    } catch (Opener.Malformed e) {
      owner.onTlsFailed(TlsCauses.failed(e, peer, offer, runner.handshake.shown), true);
      return false;
    } catch (SSLException e) {
      sealer.close();
      fail(e);
      return false;
    }
    UnsafeBuffer frames = records.frames();
    int start = secured || end == Frames.SEND_HEADER_BYTES ? 0 : readFirstFrame(frames, end);
    boolean content = secured && inbound.readBody(frames, start, end - start);
    if (records.isClosed() && !inbound.isStopped()) {
      owner.onTlsClosed();
    }
    return content;
  }

  /** Returns the frame's size. */
  private int readFirstFrame(UnsafeBuffer frames, int end) {
    int body = Frames.SEND_HEADER_BYTES + Frames.HEADER_BYTES;
    long header = Frames.header(frames, Frames.SEND_HEADER_BYTES);
    int type = Frames.length(header) > end - body ? 0 : Frames.type(header);
    if (type != Frames.HELLO && type != Frames.FAULT) {
      throw violation("it did not repeat its hello inside TLS");
    }
    byte[] bytes = new byte[Math.min(Frames.length(header), Fault.MAX_BYTES)];
    frames.getBytes(body, bytes);
    if (type == Frames.FAULT) {
      owner.onFault(bytes);
    } else if (!offer.wasHeard(bytes)) {
      owner.onTlsFailed(
          TlsCauses.of("The hello of " + peer + " was altered on its way", null), true);
    } else {
      if (offer.accepted) {
        repeatHello();
      }
      secured = true;
      owner.onSecured();
    }
    return Frames.HEADER_BYTES + Frames.length(header);
  }

  private void repeatHello() {
    sealer.seal(Frames.of(Frames.HELLO, offer.sent()));
  }

  private void fail(Throwable error) {
    RdmaException cause = TlsCauses.failed(error, peer, offer, runner.handshake.shown);
    owner.onTlsFailed(cause, sealer.backlogBytes() > 0);
  }

  private static @Nullable TlsIdentity identityOf(SSLEngine engine) {
    try {
      return new TlsIdentity(
          Arrays.stream(engine.getSession().getPeerCertificates())
              .map(X509Certificate.class::cast)
              .toList());
    } catch (SSLPeerUnverifiedException showedNone) {
      return null;
    }
  }
}
