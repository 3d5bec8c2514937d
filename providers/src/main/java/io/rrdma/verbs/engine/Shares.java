package io.rrdma.verbs.engine;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The bindings among which one address deals its requests. Any thread may add and remove. */
public final class Shares<B extends Connector.Binding> {
  private final List<B> members = new CopyOnWriteArrayList<>();
  private volatile Supplier<Connector.@Nullable Binding> chooser = () -> null;
  private int turn;

  public Shares() {}

  public void add(B share) {
    members.add(share);
  }

  public void remove(B share) {
    members.remove(share);
  }

  /** As {@link Connector.Binding#dealBy}. */
  public void dealBy(Supplier<Connector.@Nullable Binding> choice) {
    chooser = choice;
  }

  /** Who takes the next request. For the thread of the binding that listens, while that is open. */
  public B next() {
    Connector.Binding wanted = chooser.get();
    List<B> now = List.copyOf(members);
    int chosen = wanted == null ? -1 : now.indexOf(wanted);
    return now.get(chosen >= 0 ? chosen : Math.floorMod(turn++, now.size()));
  }
}
