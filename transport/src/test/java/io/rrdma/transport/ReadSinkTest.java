package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.testing.Await;
import io.rrdma.testing.FaultyEngine;
import io.rrdma.testing.TestEngine;
import io.rrdma.verbs.RdmaException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On an iWARP adapter a peer can write to a read's own range, and only until its token is back. */
@Tag("host")
class ReadSinkTest {
  private final FaultyEngine adapter = new FaultyEngine("iwarp").asAdapter(true);

  @AutoClose
  private final Rig rig = new Rig(new Setup(TestEngine.parse("iwarp"), Threading.DEDICATED));

  private final CompletableFuture<Integer> exposedAtToken = new CompletableFuture<>();
  private final Probe reader =
      new Probe() {
        @Override
        public void onCompletion(Connection connection, long token, long result) {
          exposedAtToken.complete(adapter.writable.size());
          super.onCompletion(connection, token, result);
        }

        @Override
        public void onFailure(Connection connection, long token, RdmaException cause) {
          exposedAtToken.complete(adapter.writable.size());
          super.onFailure(connection, token, cause);
        }
      };

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theRangeAloneIsExposedAndIsClosedBeforeTheTokenComesBack(boolean succeeds) {
    Transport own = rig.transport(b -> b.engines(() -> List.of(adapter)));
    Rig.Pair pair = rig.connect(own, reader, rig.transport(), new Probe());
    Region sink = own.allocate(4096);
    Region source = pair.serverSide().allocate(64);
    source.memory().copyFrom(MemorySegment.ofArray(bytes(64)));
    RemoteRegion real = pair.server().grant(source, 0, 64, Access.READ, 1).remote();
    RemoteRegion remote =
        succeeds ? real : new RemoteRegion(real.address(), 64, ~real.key(), Access.READ);

    MemorySegment exposed =
        reader.call(
            c -> {
              c.read(remote, 0, sink, 100, 64, 2);
              Await.until("it is registered", () -> !adapter.writable.isEmpty());
              return adapter.writable.iterator().next().memory();
            });
    assertEquals(sink.memory().address() + 100, exposed.address());
    assertEquals(64, exposed.byteSize());
    assertEquals(0, Probe.get(exposedAtToken));
    assertArrayEquals(succeeds ? bytes(64) : new byte[64], exposed.toArray(JAVA_BYTE));
  }
}
