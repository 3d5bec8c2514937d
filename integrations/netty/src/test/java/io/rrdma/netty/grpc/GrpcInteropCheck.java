package io.rrdma.netty.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.grpc.ForwardingServerBuilder;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.netty.InternalNettyChannelBuilder;
import io.grpc.netty.InternalNettyServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.testing.integration.AbstractInteropTest;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestEngine;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;

/** gRPC's own interoperability suite. A case that skips itself, or uses another engine, fails. */
class GrpcInteropCheck {
  private static final int CASES = 35;

  public abstract static class Cases extends AbstractInteropTest {
    private final String engine;
    private final String address;
    private Server started;

    Cases(String engine) {
      this.engine = engine;
      address = TestEngine.parse(engine).newAddress();
    }

    @Override
    protected ServerBuilder<?> getServerBuilder() {
      NettyServerBuilder serverBuilder =
          RdmaGrpc.server(address)
              .flowControlWindow(TEST_FLOW_CONTROL_WINDOW)
              .maxInboundMessageSize(MAX_MESSAGE_SIZE);
      InternalNettyServerBuilder.setStatsEnabled(serverBuilder, false); // The suite has its own.
      return serverBuilder.addStreamTracerFactory(createCustomCensusTracerFactory());
    }

    /** The suite shows the server's port only to its own package, so this keeps the server. */
    @Override
    protected void startServer(ServerBuilder<?> builder) {
      super.startServer(
          new ForwardingServerBuilder<Noting>() {
            @Override
            protected ServerBuilder<?> delegate() {
              return builder;
            }

            @Override
            public Server build() {
              started = builder.build();
              return started;
            }
          });
    }

    @Override
    protected ManagedChannelBuilder<?> createChannelBuilder() {
      NettyChannelBuilder builder =
          RdmaGrpc.channel(GrpcRig.bound(address, started))
              .usePlaintext()
              .flowControlWindow(TEST_FLOW_CONTROL_WINDOW)
              .maxInboundMessageSize(MAX_MESSAGE_SIZE);
      InternalNettyChannelBuilder.setStatsEnabled(builder, false);
      return builder.intercept(createCensusStatsClientInterceptor());
    }

    /** Some cases end before their channel has connected, or with it shut down. */
    @Override
    public void tearDown() {
      try {
        if (!channel.isShutdown()) {
          channel.getState(true);
          Await.until("it is connected", () -> !GrpcRig.enginesInUse().isEmpty());
          assertEquals(Set.of(engine), GrpcRig.enginesInUse());
        }
      } finally {
        super.tearDown();
      }
      Await.until("the connections have ended", () -> GrpcRig.enginesInUse().isEmpty());
    }
  }

  private abstract static class Noting extends ServerBuilder<Noting> {}

  public static class OnShm extends Cases {
    public OnShm() {
      super("shm");
    }
  }

  public static class OnIwarp extends Cases {
    public OnIwarp() {
      super("iwarp");
    }
  }

  @TestFactory
  Stream<DynamicTest> shm() {
    return casesOf(OnShm.class);
  }

  @TestFactory
  Stream<DynamicTest> iwarp() {
    return casesOf(OnIwarp.class);
  }

  private static Stream<DynamicTest> casesOf(Class<? extends Cases> suite) {
    List<String> names =
        Arrays.stream(suite.getMethods())
            .filter(method -> method.isAnnotationPresent(org.junit.Test.class))
            .map(Method::getName)
            .sorted()
            .toList();
    assertEquals(CASES, names.size());
    return names.stream().map(name -> dynamicTest(name, () -> run(suite, name)));
  }

  private static void run(Class<?> suite, String name) {
    Result result = new JUnitCore().run(Request.method(suite, name));
    if (!result.wasSuccessful()) {
      throw new AssertionError(name, result.getFailures().getFirst().getException());
    }
    assertEquals(1, result.getRunCount(), name);
    assertTrue(
        result.getAssumptionFailureCount() + result.getIgnoreCount() == 0, name + " skipped");
  }
}
