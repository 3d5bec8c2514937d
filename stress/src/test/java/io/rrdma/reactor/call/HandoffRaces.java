package io.rrdma.reactor.call;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

@JCStressTest
@Outcome(
    id = {"0, 0", "1, 0", "1, 1"},
    expect = ACCEPTABLE,
    desc = "The end never passes the message")
@State
public class HandoffRaces {
  private final Handoff<String> handoff = new Handoff<>(8);
  private int messages;

  @Actor
  public void source() {
    handoff.offer("message");
    handoff.end("end");
  }

  @Actor
  public void loop(II_Result result) {
    result.r2 = handoff.drain(_ -> messages++) == null ? 0 : 1;
    result.r1 = messages;
  }
}
