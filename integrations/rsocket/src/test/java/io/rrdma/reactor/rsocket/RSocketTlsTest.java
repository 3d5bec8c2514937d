package io.rrdma.reactor.rsocket;

import static io.rrdma.testing.Await.PATIENCE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.TestAuthority;
import io.rrdma.testing.TestEngine;
import io.rrdma.transport.tls.Tls;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketServer;
import io.rsocket.util.DefaultPayload;
import java.net.ConnectException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

@Tag("host")
class RSocketTlsTest {
  @Test
  void theTransportsTlsSecuresBothEnds(@TempDir Path directory) {
    TestAuthority authority = new TestAuthority(directory, "root");
    TestAuthority.Issued own = authority.issue("own", TestAuthority.LOCAL);
    Tls mutual = Tls.pem(own.cert(), own.key(), authority.cert()).withClientAuth(true);
    try (Ends ends = new Ends(TestEngine.parse("iwarp"))) {
      RSocketOptions secured = ends.options(builder -> builder.tls(mutual));
      RSocketListener server =
          ends.serve(RSocketServer.create(SocketAcceptor.forRequestResponse(Mono::just)), secured);
      RSocket client = ends.connect(server, secured);
      for (String text : new String[] {"short", "long ".repeat(30_000)}) {
        Mono<String> reply =
            client.requestResponse(DefaultPayload.create(text)).map(Payload::getDataUtf8);
        assertEquals(text, reply.block(PATIENCE));
      }
      Throwable refusal =
          assertThrows(RuntimeException.class, () -> ends.connect(server, ends.options()))
              .getCause();
      assertInstanceOf(ConnectException.class, refusal);
      assertTrue(refusal.getMessage().contains("requires TLS"), refusal.getMessage());
    }
  }
}
