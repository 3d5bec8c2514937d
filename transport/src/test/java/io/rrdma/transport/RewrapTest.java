package io.rrdma.transport;

import static io.rrdma.transport.Probe.bytes;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rrdma.verbs.RdmaException.Reason;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A handler that makes the buffer it is shown wrap something else. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.rrdma.transport.Setup#shared")
class RewrapTest extends RigTest {
  RewrapTest(Setup setup) {
    super(setup);
  }

  @Test
  void unwrappingAReceiveBufferEndsOnlyThatConnection() {
    assertEquals(Reason.HANDLER_FAILED, misuse(8, buffer -> buffer.wrap(0, 0)).failure().reason());
  }

  @Test
  void aLargeMessagesBufferCannotBePointedAtTheApplicationsArray() {
    byte[] own = new byte[20_480];
    Probe careless = misuse(20_000, buffer -> buffer.wrap(own));
    assertArrayEquals(new byte[own.length], own);
    assertEquals(Reason.HANDLER_FAILED, careless.failure().reason());
  }

  /** Returns the handler, once a later connection has shown that the loop is unharmed. */
  private Probe misuse(int length, Consumer<DirectBuffer> rewrap) {
    Probe careless =
        new Probe() {
          @Override
          public void onMessage(Connection c, int stream, DirectBuffer buffer, int at, int size) {
            if (stream == 1) {
              rewrap.accept(buffer);
            }
            c.close();
          }
        };
    Transport clientSide = rig.transport();
    Transport serverSide = rig.transport();
    rig.connect(clientSide, new Probe(), serverSide, careless)
        .client()
        .call(
            c -> {
              Probe.offer(c, 1, bytes(length));
              return Probe.offer(c, 2, bytes(1));
            });
    Probe.get(careless.closed);

    Rig.Pair next = rig.connect(clientSide, new Probe(), serverSide, new Probe());
    next.client().send(1, bytes(length));
    assertArrayEquals(bytes(length), next.server().receive().bytes());
    return careless;
  }
}
