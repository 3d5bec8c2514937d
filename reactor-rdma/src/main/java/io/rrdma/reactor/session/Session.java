package io.rrdma.reactor.session;

import io.rrdma.reactor.Peer;
import io.rrdma.reactor.call.CallErrors;
import io.rrdma.reactor.call.CallScope;
import io.rrdma.reactor.call.CallTable;
import io.rrdma.reactor.frame.CallFrames;
import io.rrdma.reactor.frame.CallTerms;
import io.rrdma.reactor.frame.CallViolation;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.frame.Setup;
import io.rrdma.reactor.outbox.Budget;
import io.rrdma.reactor.outbox.Exchange;
import io.rrdma.reactor.outbox.Outbox;
import io.rrdma.transport.Connection;
import io.rrdma.transport.ConnectionHandler;
import io.rrdma.transport.Grant;
import io.rrdma.transport.Transport;
import io.rrdma.transport.loop.Loop;
import io.rrdma.transport.loop.LoopTimer;
import io.rrdma.transport.loop.ReadyTask;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.security.Principal;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * One connection's life. The client sends SETUP, and the server answers SETUP or ERROR. A draining
 * server sends GO_AWAY and goes on serving; the client sends DONE when it has no call left; the
 * server then closes when it has none either. So no call in flight is turned back.
 *
 * <p>For the loop's thread, unless a method says otherwise.
 */
public final class Session implements CallTable.Owner, Outbox.Owner {
  /** The server or the client. */
  public interface Owner {
    /** The peer's SETUP has come. */
    void onSetup(Session session);

    default void onGoAway(Session session) {}

    /** The server has answered a PING. */
    default void onPing(Session session) {}

    /** The session takes no more calls. Its open ones are failed after this. */
    void onEnded(Session session, RdmaException cause);
  }

  /** Gives what happens on a connection to the part of its session that it concerns. */
  abstract static class Events implements ConnectionHandler {
    @Override
    public final void onMessage(
        Connection connection, int stream, DirectBuffer buffer, int offset, int length) {
      of(connection).calls.onMessage(stream, buffer, offset, length);
    }

    @Override
    public final void onDropped(Connection connection, int stream, RdmaException cause) {
      of(connection).calls.onDropped(stream, cause);
    }

    @Override
    public final void onWritable(Connection connection) {
      of(connection).memory.onWritable();
      of(connection).outbox.pacer().onWritable();
    }

    @Override
    public final void onGranted(Connection connection, long token, Grant grant) {
      of(connection).memory.onGranted(token, grant);
    }

    @Override
    public final void onCompletion(Connection connection, long token, long result) {
      of(connection).memory.onCompletion(token, result);
    }

    @Override
    public final void onFailure(Connection connection, long token, RdmaException cause) {
      of(connection).memory.onFailure(token, cause);
    }

    private static Session of(Connection connection) {
      return (Session) Objects.requireNonNull(connection.attachment());
    }
  }

  /** The stream of the frames that belong to no call. */
  private final class Control extends Exchange {
    @Override
    protected void resume() {
      tellHandlersOfDrain();
    }

    @Override
    protected void onUnsendable(RdmaException cause) {
      abort(cause);
    }

    @Override
    protected boolean keepsPlace() {
      return true;
    }
  }

  /** What a peer may have arriving before its SETUP is through. That frame needs half. */
  private static final int UNADMITTED_BYTES = 2 * Setup.MAX_CREDENTIALS_BYTES;

  private final boolean client;
  private final Connection connection;
  private final Owner owner;
  private final CallErrors errors;
  private final int maxServed;
  private final CallTerms supported;
  private final Control control = new Control();
  private final Outbox outbox;
  private final CallTable calls;
  private final RemoteMemory memory;
  private final SessionPeer peer;
  private final Sinks.Empty<Void> closed = Sinks.empty();
  private final Sinks.Empty<Void> draining = Sinks.empty();
  private final LoopTimer setupTimer;
  private volatile CallTerms agreed = CallTerms.BASE;
  private int peersLimit;
  private boolean ready;
  private boolean goingAway;
  private boolean doneSent;
  private boolean closeWhenIdle;
  private boolean checkDue;

  Session(
      boolean client,
      Connection connection,
      Transport transport,
      CallScope scope,
      CallTerms supported,
      Owner owner) {
    this.client = client;
    this.connection = connection;
    this.supported = supported;
    this.owner = owner;
    errors = scope.errors();
    maxServed = scope.limits().openCallsPerPeer();
    Loop loop = connection.loop();
    Budget budget = new Budget(scope.limits(), connection.remoteAddress());
    outbox = new Outbox(connection, budget, this);
    calls = new CallTable(client, loop, outbox, budget, scope, this);
    memory = new RemoteMemory(calls, scope, closed.asMono(), this::onProgress, this::abort);
    peer =
        new SessionPeer(calls, scope, connection, transport, memory, closed.asMono(), this::close);
    setupTimer = loop.timer(this::onSetupTimeout);
  }

  /** Gives the peer this long for its SETUP. */
  void awaitSetup(long timeoutNs) {
    connection.limitArriving(UNADMITTED_BYTES);
    setupTimer.set(timeoutNs);
  }

  /** A client gives its credentials, and a server in their place offers its terms. */
  public void sendSetup(String credentials) {
    outbox.send(control, new Setup(maxServed, credentials, client ? CallTerms.BASE : supported));
    if (!client) {
      calls.start(peersLimit); // A call that the admission hook made has waited for this.
    }
  }

  public void identify(Principal identity) {
    peer.identify(identity);
  }

  /** Turns the client away. */
  public void refuse(Failure failure) {
    outbox.send(control, failure);
    close(new RdmaException(failure.reason(), failure.text()));
  }

  /** Tells the client to go elsewhere. */
  public void goAway() {
    if (goingAway || hasEnded()) {
      return;
    }
    goingAway = true;
    if (ready) {
      outbox.sendBare(control, CallFrames.GO_AWAY);
      tellHandlersOfDrain();
    } else {
      refuse(Failure.of(CallErrors.draining(), false));
    }
  }

  public boolean answersPings() {
    return agreed.has(CallTerms.PINGS);
  }

  /** Asks the server's loop for a sign of life, or gives one. Only one of these ever waits. */
  public void ping() {
    if (!control.hasBacklog()) {
      outbox.sendBare(control, CallFrames.PING);
    }
  }

  public void closeWhenIdle() {
    closeWhenIdle = true;
    tellHandlersOfDrain();
    onProgress();
  }

  /** Fails the open calls, and closes the connection in good order. */
  public void close(RdmaException cause) {
    if (!hasEnded()) {
      end(cause);
      connection.close();
    }
  }

  @Override
  public void abort(RdmaException cause) {
    if (!hasEnded()) {
      try {
        end(cause);
      } finally {
        connection.abort(cause);
      }
    }
  }

  void onClosed(@Nullable RdmaException cause) {
    RdmaException earlier = calls.refusal();
    if (earlier != null) {
      failAll(earlier); // Any that a full heap kept from being failed before.
    } else {
      String text = "The peer at " + peer.remoteAddress() + " closed the connection: see its log";
      end(cause != null ? cause : new RdmaException(Reason.CONNECTION_LOST, text));
    }
    errors.signal(closed::tryEmitEmpty);
  }

  /** Runs a task on the loop. Any thread may call. */
  public void execute(Runnable task) {
    calls.loop().execute(task);
  }

  public Connection connection() {
    return connection;
  }

  public CallTable calls() {
    return calls;
  }

  @Override
  public Peer peer() {
    return peer;
  }

  @Override
  public Mono<Void> onDrain() {
    return draining.asMono();
  }

  /** The version and the features that both ends are known to speak. Any thread may call. */
  @Override
  public CallTerms terms() {
    return agreed;
  }

  /** Other threads get a recent value. */
  @Override
  public int openCalls() {
    return calls.madeCount() + calls.servedCount();
  }

  @Override
  public void onControlFrame(int stream, int type, DirectBuffer buffer, int offset, int length) {
    if (stream != CallFrames.CONTROL_STREAM) {
      throw new CallViolation("a message before the set-up");
    } else if (!ready && type == CallFrames.SETUP) {
      onSetup(Setup.read(client, buffer, offset, length));
    } else if (!ready && client && type == CallFrames.ERROR) {
      close(errors.refused(peer.remoteAddress(), Failure.read(buffer, offset, length)));
    } else if (ready && !client && type == CallFrames.TERMS && agreed.equals(CallTerms.BASE)) {
      agreed = supported.readAnswer(buffer, offset, length);
    } else if (ready && client && type == CallFrames.GO_AWAY) {
      goingAway = true;
      owner.onGoAway(this);
      if (!closeWhenIdle) { // A client that drains has no other place for them, and they are
        // served.
        calls.moveUnsent();
      }
      tellHandlersOfDrain();
      onProgress();
    } else if (type == CallFrames.PING && answersPings() && client) {
      owner.onPing(this);
    } else if (type == CallFrames.PING && answersPings()) {
      ping();
    } else if (goingAway && !client && type == CallFrames.DONE) {
      closeWhenIdle();
    } else {
      throw new CallViolation(
          "a frame of type " + type + " where the connection does not allow it");
    }
  }

  /** Other threads get recent values. */
  @Override
  public String toString() {
    String stage = !ready ? "setting up" : goingAway || closeWhenIdle ? "draining" : "open";
    return "%s %s: %d calls made, %d served, %d waiting for a place, %s"
        .formatted(
            peer.remoteAddress(),
            hasEnded() ? "closing" : stage,
            calls.madeCount(),
            calls.servedCount(),
            calls.load() - calls.madeCount(),
            outbox.pacer());
  }

  private void onSetup(Setup setup) {
    setupTimer.cancel();
    ready = true;
    agreed = supported.sharedWith(setup.offer());
    if (!agreed.equals(CallTerms.BASE)) {
      outbox.send(control, agreed::putAnswer);
    }
    peersLimit = setup.maxOpenCalls();
    if (client) {
      calls.start(peersLimit);
    }
    peer.credentials(setup.credentials());
    owner.onSetup(this);
    if (!hasEnded()) {
      connection.limitArriving(Long.MAX_VALUE);
    }
  }

  private void onSetupTimeout() {
    String text =
        " did not set up calls within setupTimeout: check that it is an RdmaServer or RdmaClient,"
            + " and that it is running";
    abort(new RdmaException(Reason.TIMED_OUT, peer.remoteAddress() + text));
  }

  /**
   * Waits until GO_AWAY has left, so that a client whose stream then ends calls another server. It
   * is a task, since handlers may do anything and the owner may be midway through a change.
   */
  private void tellHandlersOfDrain() {
    if ((goingAway || closeWhenIdle) && !control.hasBacklog()) {
      calls.loop().schedule(ReadyTask.of(() -> errors.signal(draining::tryEmitEmpty)));
    }
  }

  /** A call or an operation has ended. The check waits, since its subscriber may start another. */
  private void onProgress() {
    if ((goingAway || closeWhenIdle) && !checkDue && !hasEnded()) {
      checkDue = true;
      execute(this::checkDrained);
    }
  }

  private void checkDrained() {
    checkDue = false;
    calls.onEachRelease(this::onProgress); // Only a session that drains has to watch its calls.
    if (hasEnded() || !memory.isIdle()) {
      return;
    }
    if (closeWhenIdle && calls.load() + calls.servedCount() == 0) {
      close(CallErrors.closed("connection"));
    } else if (client && goingAway && !doneSent && calls.load() == 0) {
      doneSent = true;
      outbox.sendBare(control, CallFrames.DONE);
    }
  }

  private boolean hasEnded() {
    return calls.refusal() != null;
  }

  private void end(RdmaException cause) {
    calls.refuse(cause);
    setupTimer.cancel();
    outbox.forget(control); // Not a drop: a refusal that is leaving in fragments must still arrive.
    owner.onEnded(this, cause);
    failAll(cause);
  }

  private void failAll(RdmaException cause) {
    calls.failAll(cause);
    memory.failQueued(cause);
  }
}
