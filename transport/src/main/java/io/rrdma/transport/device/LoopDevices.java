package io.rrdma.transport.device;

import io.rrdma.cm.CmId;
import io.rrdma.transport.config.TransportSettings;
import io.rrdma.transport.link.Ledger;
import io.rrdma.transport.link.Requests;
import io.rrdma.transport.link.SendPool;
import io.rrdma.transport.memory.Control;
import io.rrdma.transport.memory.Operations;
import io.rrdma.transport.poll.PollingLoop;
import io.rrdma.transport.quota.Quota;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.driver.BlockingCalls;
import io.rrdma.verbs.driver.SerialCalls;
import io.rrdma.verbs.driver.SpareMemory;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.ToIntFunction;

/** The devices that one loop uses, and what their connections share. */
public final class LoopDevices {
  public final Ledger ledger = new Ledger();

  final TransportSettings settings;
  final PollingLoop loop;
  final SpareMemory spares = new SpareMemory();
  final Requests requests;
  final Quota windows;

  /** Any thread may read it. */
  final Set<SendPool> pools = ConcurrentHashMap.newKeySet();

  private final IntConsumer pendingCalls;
  private final List<DeviceContext> contexts = new CopyOnWriteArrayList<>();

  /** {@code pendingCalls} is told each change in the number of unfinished control calls. */
  public LoopDevices(TransportSettings settings, PollingLoop loop, IntConsumer pendingCalls) {
    this.settings = settings;
    this.loop = loop;
    this.pendingCalls = pendingCalls;
    windows = Quota.of(settings.maxWindowBytes);
    requests = new Requests(Math.max(settings.window, Operations.SLOTS));
  }

  /**
   * Starts to equip a connection. {@code onFault} is told of the device's faults that concern it.
   */
  public Endowment endow(CmId id, Consumer<RdmaException> onFault) {
    for (DeviceContext known : contexts) {
      if (known.serves(id.device())) {
        return new Endowment(this, known, id, onFault);
      }
    }
    Executor where = id.controlCallsBlock() ? BlockingCalls.POOL : SerialCalls.HERE;
    contexts.add(new DeviceContext(this, id.device(), where));
    return new Endowment(this, contexts.getLast(), id, onFault);
  }

  public long countBuffers(ToIntFunction<SendPool> count) {
    return pools.stream().mapToLong(count::applyAsInt).sum();
  }

  public long countWindowBytes() {
    return windows.used();
  }

  /** For a loop that can no longer poll or keep time, so that no release waits for either. */
  public void giveUp() {
    contexts.forEach(DeviceContext::skipDrains);
  }

  /** Frees everything, once no connection is left. */
  public void close() {
    contexts.forEach(this::retire);
  }

  Control newControl(Executor where) {
    return new Control(loop, new SerialCalls(loop.driver(), pendingCalls), where, ledger);
  }

  void retire(DeviceContext context) {
    if (contexts.remove(context)) {
      context.close();
    }
  }
}
