package io.rrdma.reactor;

import io.rrdma.cm.Address;
import io.rrdma.testing.Await;
import io.rrdma.testing.TestNames;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;

/** Makes 200 clients of every kind with the default settings, and reports the threads they take. */
final class ManyClients {
  /** The JDK starts it once for a JVM that uses virtual threads, and never ends it. */
  private static final String JDKS_OWN = "VirtualThread-unblocker";

  private final ThreadMXBean counts = ManagementFactory.getThreadMXBean();
  private final Set<Thread> before = Thread.getAllStackTraces().keySet();

  void run(String address) {
    int port = Address.parse(address).port();
    List<RdmaClient> clients = IntStream.range(0, 200).mapToObj(i -> client(i, port)).toList();
    Flux.fromIterable(clients)
        .flatMap(client -> client.request(Rig.ECHO, "hello"), 200)
        .blockLast(Await.PATIENCE);
    int peak = counts.getPeakThreadCount() - before.size();
    Await.until("the set-up's threads end", () -> added("rrdma-(control|look-up).*").isEmpty());
    System.out.println("loops " + added("rrdma-loop-.*").size());
    System.out.println("others " + added("(?!rrdma-(loop|control|look-up)).*"));
    System.out.println("peak " + peak);
    clients.forEach(RdmaClient::close);
    Await.until("all threads end", () -> added(".*").isEmpty());
    System.out.println("all threads ended");
  }

  private static RdmaClient client(int number, int port) {
    String name = "service" + number + ".test";
    TestNames.GIVEN.put(name, "127.0.0.1");
    ClientBuilder builder = RdmaClient.builder();
    return switch (number % 4) {
      case 0 -> builder.to("127.0.0.1:" + port);
      case 1 -> builder.to("iwarp://127.0.0.1:" + port);
      case 2 -> builder.balance(true).to("iwarp://" + name + ":" + port);
      default -> builder.to(Flux.just(List.of(name + ":" + port)));
    };
  }

  private List<String> added(String pattern) {
    List<Thread> now = new ArrayList<>(Thread.getAllStackTraces().keySet());
    now.removeAll(before);
    return now.stream()
        .map(Thread::getName)
        .filter(name -> name.matches(pattern) && !name.equals(JDKS_OWN))
        .toList();
  }
}
