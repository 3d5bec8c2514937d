package io.rrdma.reactor;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rrdma.testing.Await;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.DeviceEvent;
import io.rrdma.verbs.Devices;
import io.rrdma.verbs.RdmaException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.Exceptions;

class RdmaFluxTest {
  static {
    BlockingWatch.install();
  }

  private final Device device = Devices.open("shm");

  @AfterEach
  void noPollerIsLeft() {
    device.close();
    Await.until(
        "the pollers end",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("rrdma-completions")));
    BlockingWatch.assertNone();
  }

  @Test
  void completionsAreTakenOnlyByDemandAndTheRestStayForTheNextSubscriber() {
    Recorder<Completion> second;
    try (Flusher flusher = new Flusher(device, 16).complete(5)) {
      Recorder<Completion> first = Recorder.of(RdmaFlux.completions(flusher.queue), 2);
      first.awaitValues(2);
      assertInstanceOf(
          IllegalStateException.class,
          Recorder.of(RdmaFlux.completions(flusher.queue), 1).awaitEnd());
      first.cancel();

      second = Recorder.of(RdmaFlux.completions(flusher.queue), Long.MAX_VALUE);
      second.awaitValues(3);
      flusher.complete(1);
      second.awaitValues(4);
      assertEquals(List.of(0L, 1L), first.values.stream().map(Completion::id).toList());
      assertEquals(List.of(2L, 3L, 4L, 5L), second.values.stream().map(Completion::id).toList());
    }
    assertNull(second.awaitEnd());
  }

  @Test
  void anOverrunFailsTheCompletionsAndIsAnEvent() {
    Recorder<DeviceEvent> events = Recorder.of(RdmaFlux.events(device), Long.MAX_VALUE);
    try (Flusher flusher = new Flusher(device, 4)) {
      Recorder<Completion> completions = Recorder.of(RdmaFlux.completions(flusher.queue), 0);
      flusher.complete(flusher.queue.capacity() + 1);
      assertInstanceOf(RdmaException.class, completions.awaitEnd());
    }
    device.close();

    assertNull(events.awaitEnd());
    List<DeviceEvent.Type> types = events.values.stream().map(DeviceEvent::type).toList();
    assertEquals(DeviceEvent.Type.CQ_ERROR, types.getFirst());
    assertEquals(DeviceEvent.Type.CLOSED, types.getLast());
  }

  @Test
  void aSubscriberThatFallsTooFarBehindTheEventsGetsAnOverflow() {
    Recorder<DeviceEvent> slow = Recorder.of(RdmaFlux.events(device), 0);
    Recorder<DeviceEvent> quick = Recorder.of(RdmaFlux.events(device), Long.MAX_VALUE);
    for (int i = 0; i < 300; i++) {
      try (Flusher flusher = new Flusher(device, 1)) {
        flusher.complete(flusher.queue.capacity() + 1);
        quick.awaitValues(i + 1);
      }
    }

    slow.request(Long.MAX_VALUE);
    assertTrue(Exceptions.isOverflow(slow.awaitEnd()));
    assertEquals(256, slow.values.size());
  }
}
