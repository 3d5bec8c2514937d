package io.rrdma.verbs.driver;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.rrdma.verbs.DeviceEvent;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;

public final class EventListenersRaces {
  private static final DeviceEvent EVENT = new DeviceEvent(DeviceEvent.Type.CQ_ERROR, 0, 0);

  private EventListenersRaces() {}

  @JCStressTest
  @Outcome(id = "2", expect = ACCEPTABLE, desc = "Both are delivered, one after the other")
  @State
  public static class TwoPublishers {
    private final EventListeners listeners = new EventListeners();
    private int heard;

    public TwoPublishers() {
      var _ = listeners.add(_ -> heard++);
    }

    @Actor
    public void first() {
      listeners.publish(EVENT);
    }

    @Actor
    public void second() {
      listeners.publish(EVENT);
    }

    @Arbiter
    public void count(I_Result result) {
      result.r1 = heard;
    }
  }

  @JCStressTest
  @Outcome(id = "1", expect = ACCEPTABLE, desc = "The listener hears of the close once")
  @State
  public static class AddAgainstClose {
    private final EventListeners listeners = new EventListeners();
    private int heard;

    @Actor
    public void subscriber() {
      var _ = listeners.add(_ -> heard++);
    }

    @Actor
    public void closer() {
      listeners.close();
    }

    @Arbiter
    public void count(I_Result result) {
      result.r1 = heard;
    }
  }
}
