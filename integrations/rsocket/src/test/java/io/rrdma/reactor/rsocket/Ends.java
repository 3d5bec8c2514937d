package io.rrdma.reactor.rsocket;

import static io.rrdma.testing.Await.PATIENCE;

import io.netty.buffer.UnpooledByteBufAllocator;
import io.rrdma.reactor.RdmaFlux;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Makes servers and clients, and checks at the end that every buffer was released. */
final class Ends implements AutoCloseable {
  private final TestEngine engine;
  private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
  private final List<Transport> transports = new ArrayList<>();

  Ends(TestEngine engine) {
    this.engine = engine;
  }

  RSocketOptions options() {
    return options(builder -> builder);
  }

  RSocketOptions options(UnaryOperator<TransportBuilder> settings) {
    transports.add(
        settings
            .apply(RdmaFlux.transportBuilder().adapterTestMode(engine.adapterTestMode()))
            .build());
    return RSocketOptions.defaults().withTransport(transports.getLast()).withAllocator(allocator);
  }

  RSocketListener serve(RSocket service, RSocketOptions options) {
    return serve(RSocketServer.create(SocketAcceptor.with(service)), options);
  }

  RSocketListener serve(RSocketServer server, RSocketOptions options) {
    return server.bind(RdmaServerTransport.create(engine.newAddress(), options)).block(PATIENCE);
  }

  RSocket connect(RSocketListener server, RSocketOptions options) {
    return connect(RSocketConnector.create(), server, options);
  }

  RSocket connect(RSocketConnector connector, RSocketListener server, RSocketOptions options) {
    return connector
        .connect(RdmaClientTransport.create(server.address().toString(), options))
        .block(PATIENCE);
  }

  @Override
  public void close() {
    transports.forEach(Transport::close);
    Await.until(
        "every buffer is released",
        () -> allocator.metric().usedDirectMemory() + allocator.metric().usedHeapMemory() == 0);
  }
}
