package io.rrdma.reactor;

import io.rrdma.reactor.buffer.Scratch;
import io.rrdma.reactor.frame.Failure;
import io.rrdma.reactor.frame.Frames;
import io.rrdma.reactor.frame.Setup;
import io.rrdma.reactor.frame.Violation;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;

/**
 * The start and the drain of a session. The client sends SETUP, and the server answers SETUP or
 * ERROR. A draining server sends GO_AWAY and goes on serving; the client sends DONE when it has no
 * call left; the server then closes when it has none either. So no call in flight is turned back.
 */
final class Control extends Exchange {
  /** What a peer may have arriving before its SETUP is through. That frame needs half. */
  private static final int UNADMITTED_BYTES = 2 * Setup.MAX_CREDENTIALS_BYTES;

  private final boolean client;
  private boolean ready;
  private int peerMaxOpenCalls;
  private boolean goingAway;
  private boolean doneSent;
  private boolean closeWhenIdle;
  private boolean checkDue;

  Control(Session session, boolean client) {
    this.session = session;
    this.client = client;
    id = Frames.CONTROL_STREAM;
  }

  /** Gives the peer this long for its SETUP. */
  void awaitSetup(long timeoutNs) {
    session().connection.limitArriving(UNADMITTED_BYTES);
    deadline =
        session()
            .loop
            .timer(
                () ->
                    session()
                        .abort(
                            new RdmaException(
                                Reason.TIMED_OUT,
                                session().peer.remoteAddress()
                                    + " did not set up calls within setupTimeout: check that it"
                                    + " is an RdmaServer or RdmaClient, and that it is running")));
    deadline.set(timeoutNs);
  }

  void sendSetup(String credentials) {
    Outbox outbox = session().outbox;
    Setup setup = new Setup(session().endpoint.limits.openCallsPerPeer, credentials);
    ExpandableArrayBuffer frame = outbox.scratch.borrow();
    outbox.send(this, frame, setup.put(frame, Scratch.START));
  }

  /** Turns the client away. */
  void refuse(Failure failure) {
    session().outbox.sendFailure(this, failure);
    session().close(new RdmaException(failure.reason(), failure.text()));
  }

  /** Tells the client to go elsewhere. */
  void goAway() {
    if (!goingAway && !ended) {
      goingAway = true;
      if (ready) {
        session().outbox.sendBare(this, Frames.GO_AWAY);
      } else {
        refuse(Errors.failure(Server.draining(), false));
      }
    }
  }

  void closeWhenIdle() {
    closeWhenIdle = true;
    onProgress();
  }

  /** A call or an operation has ended. The check waits, since its subscriber may start another. */
  void onProgress() {
    if ((goingAway || closeWhenIdle) && !checkDue && !ended) {
      checkDue = true;
      session().execute(this::check);
    }
  }

  void stop() {
    ended = true;
    cancelDeadline();
    sentLarge = false; // A refusal that is leaving in fragments must still arrive.
    session().outbox.drop(this);
  }

  boolean isReady() {
    return ready;
  }

  int peerMaxOpenCalls() {
    return peerMaxOpenCalls;
  }

  String stage() {
    return !ready ? "setting up" : goingAway || closeWhenIdle ? "draining" : "open";
  }

  void onFrame(int stream, int type, DirectBuffer buffer, int offset, int length) {
    Session session = session();
    if (stream != id) {
      throw new Violation("a message before the set-up");
    } else if (!ready && type == Frames.SETUP) {
      Setup setup = Setup.read(buffer, offset, length);
      cancelDeadline();
      ready = true;
      peerMaxOpenCalls = setup.maxOpenCalls();
      session.peer.credentials(setup.credentials());
      session.endpoint.onSetup(session);
      if (!ended) {
        session.connection.limitArriving(Long.MAX_VALUE);
      }
    } else if (!ready && client && type == Frames.ERROR) {
      Failure failure = Failure.read(buffer, offset, length);
      String message = session.peer.remoteAddress() + " refused the connection. " + failure.text();
      session.close(new CallException(failure.reason(), false, failure.status(), message, null));
    } else if (ready && client && type == Frames.GO_AWAY) {
      goingAway = true;
      session.endpoint.onGoAway(session);
      session.moveUnsentCalls();
      onProgress();
    } else if (goingAway && !client && type == Frames.DONE) {
      closeWhenIdle();
    } else {
      throw new Violation("a frame of type " + type + " where the connection does not allow it");
    }
  }

  @Override
  void resume() {}

  @Override
  boolean keepsPlace() {
    return true;
  }

  private void check() {
    checkDue = false;
    Session session = session();
    if (ended || !session.memory.isIdle()) {
      return;
    }
    if (closeWhenIdle && session.openCalls() == 0) {
      session.close(Errors.closed("connection"));
    } else if (client && goingAway && !doneSent && session.madeCalls() == 0) {
      doneSent = true;
      session.outbox.sendBare(this, Frames.DONE);
    }
  }
}
