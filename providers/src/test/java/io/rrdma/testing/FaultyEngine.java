package io.rrdma.testing;

import io.rrdma.verbs.Capability;
import io.rrdma.verbs.Completion;
import io.rrdma.verbs.CompletionQueue;
import io.rrdma.verbs.Device;
import io.rrdma.verbs.MemoryAccess;
import io.rrdma.verbs.MemoryRegion;
import io.rrdma.verbs.PostException;
import io.rrdma.verbs.ProtectionDomain;
import io.rrdma.verbs.QueuePair;
import io.rrdma.verbs.QueuePairConfig;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import io.rrdma.verbs.SendRequest;
import io.rrdma.verbs.SharedReceiveQueue;
import io.rrdma.verbs.driver.Driver;
import io.rrdma.verbs.engine.Connector;
import io.rrdma.verbs.engine.Endpoint;
import io.rrdma.verbs.engine.Engine;
import io.rrdma.verbs.engine.EngineOptions;
import io.rrdma.verbs.engine.Pinning;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Wraps an engine, fails the nth call of one kind, and keeps track of what is left open. */
public final class FaultyEngine implements Engine {
  public enum Kind {
    POST,
    COMPLETION,
    REGISTRATION,
    ALLOCATION
  }

  private static final List<Class<?>> MUST_BE_CLOSED =
      List.of(
          ProtectionDomain.class,
          CompletionQueue.class,
          MemoryRegion.class,
          QueuePair.class,
          SharedReceiveQueue.class,
          Endpoint.class);

  public final Set<Object> open = ConcurrentHashMap.newKeySet();
  private final Map<Object, ProtectionDomain> domains = new ConcurrentHashMap<>();
  private final Engine real;
  private final Kind kind;
  private final AtomicInteger left;
  private Error thrown;
  private boolean adapter;
  private boolean blocking;

  /** The open regions that a peer can write to. */
  public final Set<MemoryRegion> writable = ConcurrentHashMap.newKeySet();

  /** The regions that were registered with no relaxed ordering. */
  public final Set<MemoryRegion> ordered = ConcurrentHashMap.newKeySet();

  /** While this is set, every registration is refused as at the limit on locked memory. */
  public volatile boolean full;

  /** The limit on locked memory, for devices that stand in for adapters. */
  public volatile long lockableBytes = 8 << 20;

  /** So many connects find their local port taken. */
  public final AtomicInteger clashes = new AtomicInteger();

  public FaultyEngine(String scheme, Kind kind, int nth) {
    real = Engine.all().stream().filter(e -> e.scheme().equals(scheme)).findFirst().orElseThrow();
    this.kind = kind;
    left = new AtomicInteger(nth);
  }

  /** Makes the post that fails throw this, and not a device's exception. */
  public FaultyEngine throwing(Error error) {
    thrown = error;
    return this;
  }

  /** An engine that fails no call. */
  public FaultyEngine(String scheme) {
    this(scheme, Kind.POST, Integer.MAX_VALUE);
  }

  /**
   * Has its devices pin memory, send inline and nest no domains, as adapters do.
   *
   * @param blocks whether control calls leave the loop too, which needs {@code DEDICATED} threading
   */
  public FaultyEngine asAdapter(boolean blocks) {
    adapter = true;
    blocking = blocks;
    return this;
  }

  public boolean hasStruck() {
    return left.get() <= 0;
  }

  @Override
  public String scheme() {
    return real.scheme();
  }

  @Override
  public Connector open(Driver driver, EngineOptions options) {
    return wrap(Connector.class, real.open(driver, options));
  }

  private boolean strikes(Kind call) {
    return call == kind && left.decrementAndGet() == 0;
  }

  private <T> T wrap(Class<T> type, Object target) {
    if (MUST_BE_CLOSED.contains(type)) {
      open.add(target);
    }
    Class<?>[] types =
        adapter && type == Device.class
            ? new Class<?>[] {type, Pinning.class}
            : new Class<?>[] {type};
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), types, new Wrapper(target)));
  }

  private static Object unwrap(Object value) {
    if (value instanceof QueuePairConfig config) {
      CompletionQueue queue = (CompletionQueue) unwrap(config.sendCompletions());
      QueuePairConfig own =
          QueuePairConfig.of(queue, config.sendDepth(), config.receiveDepth())
              .withMaxInlineBytes(config.maxInlineBytes());
      return config.sharedReceives() == null
          ? own
          : own.withSharedReceives((SharedReceiveQueue) unwrap(config.sharedReceives()));
    }
    return value instanceof Proxy && Proxy.getInvocationHandler(value) instanceof Wrapper wrapper
        ? wrapper.target
        : value;
  }

  private final class Wrapper implements InvocationHandler {
    final Object target;

    Wrapper(Object target) {
      this.target = target;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
      Object[] args = given == null ? new Object[0] : given;
      for (int i = 0; i < args.length; i++) {
        args[i] = unwrap(args[i]);
      }
      if (method.getName().equals("lockableBytes")) {
        return lockableBytes;
      } else if (method.getName().equals("freesUnsignalledBuffers")) {
        return true;
      } else if (method.getName().equals("numaNode")) {
        return 0;
      } else if (adapter
          && method.getName().equals("supports")
          && args[0] == Capability.NESTED_DOMAINS) {
        return false;
      } else if (adapter
          && method.getName().equals("supports")
          && args[0] == Capability.FASTER_INLINE) {
        return true;
      } else if (blocking
          && method.getName().equals("supports")
          && args[0] == Capability.PRIVATE_READ_SINKS) {
        return !((Device) target).attributes().iwarp();
      } else if (blocking && method.getName().equals("controlCallsBlock")) {
        return true;
      }
      intercept(method.getName(), args);
      Object result;
      try (var inlining = new Inlining(domains.get(target))) {
        if (adapter && args.length > 0 && args[0] instanceof SendRequest first) {
          args[0] = inlining.register(first);
        }
        result = method.invoke(target, args);
      } catch (InvocationTargetException e) {
        throw e.getCause();
      }
      if (method.getName().equals("close")) {
        open.remove(target);
        writable.remove(target);
        domains.remove(target);
      } else if (result instanceof QueuePair && args[0] instanceof ProtectionDomain domain) {
        domains.put(result, domain);
      } else if (result instanceof MemoryRegion region && args[1] instanceof Set<?> access) {
        if (access.contains(MemoryAccess.REMOTE_WRITE)) {
          writable.add(region);
        }
        if (!access.contains(MemoryAccess.RELAXED_ORDERING)) {
          ordered.add(region);
        }
      }
      Class<?> type = method.getReturnType();
      return type == Device.class || MUST_BE_CLOSED.contains(type) ? wrap(type, result) : result;
    }

    @SuppressWarnings("unchecked")
    private void intercept(String name, Object[] args) {
      switch (name) {
        case "connect" -> {
          if (clashes.getAndDecrement() > 0) {
            throw new RdmaException(Reason.ADDRESS_IN_USE, "injected");
          }
        }
        case "post", "bind" -> {
          if (strikes(Kind.POST)) {
            if (thrown != null) {
              throw thrown;
            }
            throw new PostException(Reason.DEVICE_FAILED, "injected", 0);
          }
        }
        case "register", "expose" -> {
          if (full) {
            throw new RdmaException(Reason.LIMIT_REACHED, "injected");
          }
          refuse(Kind.REGISTRATION);
        }
        case "allocateProtectionDomain", "nest", "createCompletionQueue", "createQueuePair" ->
            refuse(Kind.ALLOCATION);
        case "poll" -> {
          Consumer<Completion> handler = (Consumer<Completion>) args[0];
          args[0] =
              (Consumer<Completion>) c -> handler.accept(strikes(Kind.COMPLETION) ? spoil(c) : c);
        }
        case "listen" -> {
          Consumer<Connector.Request> requests = (Consumer<Connector.Request>) args[2];
          args[2] =
              (Consumer<Connector.Request>)
                  r ->
                      requests.accept(
                          new Connector.Request(wrap(Endpoint.class, r.endpoint()), r.handshake()));
        }
        default -> {}
      }
    }

    private void refuse(Kind call) {
      if (strikes(call)) {
        throw new RdmaException(Reason.DEVICE_FAILED, "injected");
      }
    }

    private static Completion spoil(Completion real) {
      return (Completion)
          Proxy.newProxyInstance(
              Completion.class.getClassLoader(),
              new Class<?>[] {Completion.class},
              (_, method, _) ->
                  method.getName().equals("status")
                      ? Completion.Status.GENERAL_ERROR
                      : method.invoke(real));
    }
  }
}
