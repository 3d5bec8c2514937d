package io.rrdma.reactor.client;

import io.rrdma.cm.Address;
import io.rrdma.verbs.RdmaException;
import io.rrdma.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Looks up names off the loops, on a few threads that all clients share and that do not stay idle.
 * A name that hangs takes one of them, however many ask for it. Any thread may call.
 */
final class Resolver {
  private static final int THREADS = 4;
  private static final Map<String, CompletableFuture<List<InetAddress>>> UNDER_WAY =
      new ConcurrentHashMap<>();
  private static final ThreadPoolExecutor POOL =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          200,
          TimeUnit.MILLISECONDS,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform()
              .name("rrdma-look-up-", 0)
              .daemon()
              .inheritInheritableThreadLocals(false)
              .factory());

  static {
    POOL.allowCoreThreadTimeOut(true);
  }

  private Resolver() {}

  static boolean hasName(Address address) {
    String host = address.host();
    return !address.scheme().equals("shm") && !host.contains(":") && !host.matches("[0-9.]+");
  }

  /** The same address with an IP address in place of its name. */
  static Address at(Address named, InetAddress ip) {
    String host = ip.getHostAddress();
    return Address.parse(
        (named.scheme().isEmpty() ? "" : named.scheme() + "://")
            + (host.contains(":") ? "[" + host + "]" : host)
            + ":"
            + named.port());
  }

  static CompletableFuture<List<InetAddress>> lookUp(String name) {
    return UNDER_WAY.computeIfAbsent(
        name, _ -> CompletableFuture.supplyAsync(() -> ask(name), POOL));
  }

  private static List<InetAddress> ask(String name) {
    try {
      return List.of(InetAddress.getAllByName(name));
    } catch (UnknownHostException e) {
      throw new RdmaException(
          Reason.UNREACHABLE,
          "The host " + name + " is unknown: check its spelling, or give its IP address",
          e);
    } finally {
      UNDER_WAY.remove(name);
    }
  }
}
