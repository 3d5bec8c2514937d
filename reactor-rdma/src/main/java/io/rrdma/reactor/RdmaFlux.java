package io.rrdma.reactor;

import io.rrdma.reactor.bridge.CompletionFlux;
import io.rrdma.reactor.bridge.NonBlockingThread;
import io.rrdma.transport.Transport;
import io.rrdma.transport.TransportBuilder;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import java.util.Objects;
import reactor.core.publisher.Flux;

/** The layers below calls, for use with Reactor. */
public final class RdmaFlux {
  private static final int EVENT_BACKLOG = 256;

  private RdmaFlux() {}

  /**
   * The completions of a queue, polled by demand on a thread of the subscription's own. What is not
   * asked for stays in the queue. A queue has one subscriber at a time, which takes over its
   * notification. The flux completes when the queue is closed, and fails if it overruns.
   */
  public static Flux<Completion> completions(CompletionQueue queue) {
    return new CompletionFlux(Objects.requireNonNull(queue, "queue"));
  }

  /**
   * The events of a device from the subscription on, until it is closed. A subscriber that is more
   * than 256 events behind gets those, and then an overflow error.
   */
  public static Flux<DeviceEvent> events(Device device) {
    Objects.requireNonNull(device, "device");
    return Flux.<DeviceEvent>create(
            sink -> {
              Device.Registration registration =
                  device.onEvent(
                      event -> {
                        sink.next(event);
                        if (event.type() == DeviceEvent.Type.CLOSED) {
                          sink.complete();
                        }
                      });
              sink.onDispose(registration::close);
            })
        .onBackpressureBuffer(EVENT_BACKLOG);
  }

  /** Starts a transport whose threads Reactor knows as non-blocking, to be shared by endpoints. */
  public static TransportBuilder transportBuilder() {
    return Transport.builder().threadFactory(NonBlockingThread::ofLoop);
  }
}
