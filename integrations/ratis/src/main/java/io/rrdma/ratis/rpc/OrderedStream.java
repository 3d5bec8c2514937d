package io.rrdma.ratis.rpc;

import io.rrdma.reactor.RdmaClient;
import java.net.SocketException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.client.impl.ClientProtoUtils;
import org.apache.ratis.proto.RaftProtos.RaftClientRequestProto;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.exceptions.TimeoutIOException;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * One duplex call that carries a client's ordered requests. The first failure ends it and fails all
 * that is open, which Ratis then sends again. Ratis also limits how many are open. Any thread may
 * call, and futures complete outside the lock.
 */
final class OrderedStream {
  private record Open(CompletableFuture<RaftClientReply> reply, long sentNs) {}

  private final Duration timeout;
  private final Sinks.Many<RaftClientRequestProto> requests =
      Sinks.many().unicast().onBackpressureBuffer();
  private final LinkedHashMap<Long, Open> open = new LinkedHashMap<>();
  private final Disposable.Composite running = Disposables.composite();
  private volatile @Nullable Exception failure;

  OrderedStream(Mono<RdmaClient> server, Duration timeout) {
    this.timeout = timeout;
    running.add(Flux.interval(timeout.dividedBy(4)).subscribe(_ -> checkOldest()));
    running.add(
        server
            .flatMapMany(client -> client.duplex(RaftRoutes.ORDERED, requests.asFlux()))
            .publishOn(RdmaRpc.SCHEDULER)
            .map(ClientProtoUtils::toRaftClientReply)
            .subscribe(
                this::onReply,
                this::onFailure,
                () -> end(new SocketException("The server has ended the stream of requests"))));
  }

  boolean hasEnded() {
    return failure != null;
  }

  synchronized CompletableFuture<RaftClientReply> send(RaftClientRequestProto request) {
    Exception cause = failure;
    if (cause != null) {
      return CompletableFuture.failedFuture(cause);
    }
    long callId = request.getRpcRequest().getCallId();
    Open call = open.get(callId);
    if (call == null) {
      call = new Open(new CompletableFuture<>(), System.nanoTime());
      open.put(callId, call);
      Sinks.EmitResult _ =
          requests.tryEmitNext(request); // If it is refused, the end is on its way.
    }
    return call.reply();
  }

  private void onReply(RaftClientReply reply) {
    if (reply.getNotLeaderException() != null) {
      end(reply.getNotLeaderException());
    } else if (reply.getLeaderNotReadyException() != null) {
      end(reply.getLeaderNotReadyException());
    } else {
      Open call;
      synchronized (this) {
        call = open.remove(reply.getCallId());
      }
      if (call != null) {
        call.reply().complete(reply);
      }
    }
  }

  /** Ratis retries any {@code IOException}, which would not make a message shorter. */
  private void onFailure(Throwable cause) {
    end(
        RatisFailures.isTooLarge(cause)
            ? new IllegalStateException(cause.getMessage(), cause)
            : RatisFailures.toRatis(cause));
  }

  private void checkOldest() {
    synchronized (this) {
      if (open.isEmpty()
          || System.nanoTime() - open.firstEntry().getValue().sentNs() < timeout.toNanos()) {
        return;
      }
    }
    RdmaRpc.THREADS.execute(
        () -> end(new TimeoutIOException("No reply within " + timeout.toMillis() + " ms")));
  }

  private void end(Exception cause) {
    List<Open> failed;
    synchronized (this) {
      if (failure == null) {
        failure = cause;
      }
      failed = List.copyOf(open.values());
      open.clear();
    }
    running.dispose();
    failed.forEach(call -> call.reply().completeExceptionally(cause));
  }
}
