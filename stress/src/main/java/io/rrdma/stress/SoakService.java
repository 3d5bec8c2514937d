package io.rrdma.stress;

import io.rrdma.reactor.CallException;
import io.rrdma.reactor.Codec;
import io.rrdma.reactor.Peer;
import io.rrdma.reactor.PeerGrant;
import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaServer;
import io.rrdma.reactor.Route;
import io.rrdma.reactor.Routes;
import io.rrdma.transport.Access;
import io.rrdma.transport.Region;
import io.rrdma.transport.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.Properties;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Makes the servers and clients of one process. */
record SoakService(Findings findings, String shmDirectory) {
  static final Route<Parcel, Parcel> ECHO = Route.of("echo", Parcel.CODEC, Parcel.CODEC);
  static final Route<Parcel, Parcel> ASK_BACK = Route.of("ask back", Parcel.CODEC, Parcel.CODEC);
  static final Route<Parcel, Parcel> REPEAT = Route.of("repeat", Parcel.CODEC, Parcel.CODEC);
  static final Route<Parcel, Parcel> MIRROR = Route.of("mirror", Parcel.CODEC, Parcel.CODEC);
  static final Route<Parcel, Parcel> LAST = Route.of("last", Parcel.CODEC, Parcel.CODEC);
  static final Route<Parcel, Void> TELL = Route.of("tell", Parcel.CODEC);

  /** Grants {@link #BLOCK} until the call is cancelled. */
  static final Route<Long, RemoteRegion> LEND =
      Route.of("lend", Codec.int64(), Codec.remoteRegion());

  static final MemorySegment BLOCK = MemorySegment.ofArray(Parcel.bytes(0, 100_000));

  /** The status of a handler that passes on its own call's failure. */
  static final int PASSED_ON = 1;

  /** For an end that has to notice a frozen peer within a round. */
  static final Duration IMPATIENT = Duration.ofSeconds(1);

  static final Duration PATIENT = Duration.ofSeconds(10);

  RdmaServer serve(String address, Duration heartbeatTimeout) {
    Sinks.One<Region> block = Sinks.one();
    RdmaServer server =
        Objects.requireNonNull(
            RdmaServer.builder()
                .properties(settings(heartbeatTimeout))
                .routes(echo())
                .onRequest(
                    ASK_BACK,
                    (parcel, call) ->
                        call.peer().request(ECHO, parcel).onErrorMap(SoakService::passOn))
                .onStream(
                    REPEAT, parcel -> hop(parcel, Flux.range(0, parcel.count()).map(parcel::at)))
                .onDuplex(MIRROR, parcels -> parcels)
                .onUpload(LAST, parcels -> parcels.reduce((_, later) -> later))
                .onSend(TELL, parcel -> findings.onRun(parcel.id()))
                .onStream(
                    LEND, (_, call) -> block.asMono().flatMapMany(it -> lend(it, call.peer())))
                .drainTimeout(Duration.ofSeconds(1))
                .bind(address)
                .block());
    Region region = server.transport().allocate(BLOCK.byteSize());
    region.memory().copyFrom(BLOCK);
    block.tryEmitValue(region).orThrow();
    return server;
  }

  RdmaClient connect(Duration heartbeatTimeout, String... addresses) {
    return RdmaClient.builder()
        .properties(settings(heartbeatTimeout))
        .routes(echo())
        .reconnectWait(Duration.ofMillis(500))
        .maxBackoff(Duration.ofMillis(200))
        .to(addresses);
  }

  private Routes echo() {
    return new Routes()
        .onRequest(
            ECHO,
            parcel -> {
              findings.onRun(parcel.id());
              return parcel.id() % 4 == 0
                  ? Mono.just(parcel).publishOn(Schedulers.parallel())
                  : Mono.just(parcel);
            });
  }

  private static Flux<Parcel> hop(Parcel parcel, Flux<Parcel> replies) {
    return parcel.id() % 4 == 0 ? replies.publishOn(Schedulers.parallel()) : replies;
  }

  private static Flux<RemoteRegion> lend(Region region, Peer peer) {
    return Flux.usingWhen(
        peer.grant(region, 0, BLOCK.byteSize(), Access.READ).onErrorMap(SoakService::passOn),
        grant -> Flux.just(grant.remote()).concatWith(Mono.never()),
        PeerGrant::revoke);
  }

  private static Throwable passOn(Throwable error) {
    return error instanceof CallException call && RandomCaller.FAULTS.contains(call.reason())
        ? new CallException(PASSED_ON, String.valueOf(error.getMessage()))
        : error;
  }

  Properties settings(Duration heartbeatTimeout) {
    Properties settings = new Properties();
    settings.setProperty("rrdma.transport.shmDirectory", shmDirectory);
    settings.setProperty("rrdma.transport.heartbeatTimeout", heartbeatTimeout.toString());
    settings.setProperty("rrdma.transport.connectTimeout", heartbeatTimeout.toString());
    return settings;
  }
}
