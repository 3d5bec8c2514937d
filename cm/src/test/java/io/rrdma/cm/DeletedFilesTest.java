package io.rrdma.cm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.engine.EngineOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("host")
class DeletedFilesTest {
  private static final Address KEPT = Address.parse("shm://kept");
  private static final Address TAKEN = Address.parse("shm://taken");

  @Test
  void aServerWhoseDirectoryVanishesIsFoundAgainAndToldOfANameThatItLost(@TempDir Path root)
      throws IOException {
    Path directory = root.resolve("shm");
    EngineOptions options = new EngineOptions(false, false, directory);
    try (Side server = new Side(options);
        Side other = new Side(options)) {
      var failure = new CompletableFuture<RdmaException>();
      server.manager.listen(KEPT, server.events);
      server.manager.listen(TAKEN, server.events).onFailure(failure::complete);

      var held = new CompletableFuture<Boolean>();
      var resume = new CompletableFuture<Boolean>();
      server
          .thread
          .driver()
          .execute(
              () -> {
                held.complete(true);
                resume.join();
              });
      try {
        Await.until("the server is held", held::isDone);
        Files.move(directory, root.resolve("gone"));
        other.manager.listen(TAKEN, other.events);
      } finally {
        resume.complete(true);
      }

      Await.until("the listener fails", failure::isDone);
      assertEquals(RdmaException.Reason.ADDRESS_IN_USE, failure.join().reason());
      other.resolve(KEPT, ConnectOptions.defaults()).connect(ConnectParameters.defaults());
      server.events.take(CmEvent.ConnectRequest.class);
    }
  }
}
