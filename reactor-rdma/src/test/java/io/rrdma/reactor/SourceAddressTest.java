package io.rrdma.reactor;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.cm.Address;
import io.rrdma.testing.Await;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("host")
class SourceAddressTest {
  @Test
  void aServerAndAClientTakeItWithTheirProperties() {
    CompletableFuture<Address> caller = new CompletableFuture<>();
    try (RdmaServer server =
            RdmaServer.builder()
                .properties(source("127.0.0.2"))
                .admit((from, _) -> caller.complete(from))
                .bind("iwarp://0.0.0.0:0")
                .block(Await.PATIENCE);
        RdmaClient client =
            RdmaClient.builder().properties(source("127.0.0.3")).to(server.address().toString())) {
      client.connect().block(Await.PATIENCE);
      assertEquals("127.0.0.2", server.address().host());
      assertEquals("127.0.0.3", caller.join().host());
    }
  }

  private static Properties source(String address) {
    Properties properties = new Properties();
    properties.setProperty("rrdma.transport.sourceAddress", address);
    return properties;
  }
}
