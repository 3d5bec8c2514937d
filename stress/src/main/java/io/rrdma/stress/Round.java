package io.rrdma.stress;

import io.rrdma.reactor.RdmaClient;
import io.rrdma.reactor.RdmaEndpoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A spell of load, churn and faults. It leaves only the servers and clients that last. */
final class Round {
  /** The clients that last: one that no fault touches, and one whose servers come and go. */
  record Clients(Site site, RdmaClient sheltered, RdmaClient roaming) {
    Clients(SoakService service, Site site) {
      this(
          site,
          service.connect(SoakService.PATIENT, site.lasting()),
          service.connect(SoakService.IMPATIENT, site.foreign(), site.restarting()));
    }
  }

  /** The depots that last: one that trades with itself, and one with the second process. */
  record Depots(Depot sheltered, List<String> own, Depot exposed, List<String> open) {
    Depots(Depot sheltered, Depot exposed) {
      this(sheltered, sheltered.listen("sheltered"), exposed, exposed.listen("exposed"));
    }

    List<Depot> both() {
      return List.of(sheltered, exposed);
    }
  }

  @FunctionalInterface
  private interface Step {
    void run(SplittableRandom random) throws Exception;
  }

  private final SoakService service;
  private final Findings findings;
  private final SplittableRandom seeds;
  private final long endNs;
  private final List<Thread> threads = new ArrayList<>();

  Round(SoakService service, SplittableRandom seeds, Duration length) {
    this.service = service;
    this.seeds = seeds;
    findings = service.findings();
    endNs = System.nanoTime() + length.toNanos();
  }

  void run(List<Clients> all, Depots depots) throws InterruptedException {
    for (Clients clients : all) {
      repeat(random -> new RandomCaller(clients.sheltered(), findings, random, true).step());
      repeat(random -> roam(clients.roaming(), random));
      repeat(random -> visit(clients.site(), random));
      repeat(random -> serveBriefly(clients.site(), random));
    }
    depots.sheltered().connect(depots.own());
    depots.both().forEach(depot -> repeat(depot::step));
    repeat(random -> sacrifice(all.stream().map(Clients::site).toList(), depots.open(), random));
    for (Thread thread : threads) {
      thread.join();
    }
  }

  private void roam(RdmaClient client, SplittableRandom random) throws InterruptedException {
    if (random.nextInt(100) == 0) {
      client.connect().subscribe(peer -> peer.disconnect(), _ -> {});
      findings.count("disconnects");
    }
    new RandomCaller(client, findings, random, false).step();
    Thread.sleep(1); // Calls that fail at once would spin.
  }

  /** A client that comes, calls and goes, at times in the middle of its calls. */
  private void visit(Site site, SplittableRandom random) throws InterruptedException {
    try (RdmaClient client = service.connect(SoakService.PATIENT, site.lasting())) {
      RandomCaller calls = new RandomCaller(client, findings, random.split(), false);
      calls.step();
      Thread caller = Thread.ofPlatform().daemon().start(calls::burst);
      Thread.sleep(Duration.ofNanos(random.nextLong(3_000_000)));
      end(client, "client", random);
      caller.join();
    }
    Thread.sleep(random.nextLong(50));
  }

  private void serveBriefly(Site site, SplittableRandom random) throws InterruptedException {
    try (RdmaEndpoint server = service.serve(site.restarting(), SoakService.IMPATIENT)) {
      Thread.sleep(random.nextLong(800));
      end(server, "server", random);
    }
    Thread.sleep(random.nextLong(100));
  }

  private void sacrifice(List<Site> sites, List<String> depot, SplittableRandom random)
      throws Exception {
    Victim victim = new Victim(service, sites, depot, random.nextLong());
    try {
      victim.awaitReady();
      Thread.sleep(random.nextLong(300, 1200));
      // For less than the heartbeat limit, or for more.
      victim.freeze(Duration.ofMillis(random.nextLong(1600)));
      findings.count("processes frozen");
      Thread.sleep(random.nextLong(600));
    } finally {
      victim.kill();
      findings.count("processes killed");
    }
  }

  private void end(RdmaEndpoint endpoint, String role, SplittableRandom random) {
    if (random.nextBoolean()) {
      endpoint.drain().block(RandomCaller.HANG);
      findings.count(role + "s drained");
    } else {
      endpoint.close();
      findings.count(role + "s closed");
    }
  }

  private void repeat(Step step) {
    SplittableRandom random = seeds.split();
    Runnable loop =
        () -> {
          try {
            while (System.nanoTime() - endNs < 0 && findings.violations() == 0) {
              step.run(random);
            }
          } catch (Throwable e) {
            findings.violate(e);
          }
        };
    threads.add(Thread.ofPlatform().name("soak-", threads.size()).daemon().start(loop));
  }
}
