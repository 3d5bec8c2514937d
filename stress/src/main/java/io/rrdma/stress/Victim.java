package io.rrdma.stress;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/** A second process that serves, calls and trades like the first, to be frozen and killed. */
final class Victim {
  private static final int KILLED = 128 + 9;

  @FunctionalInterface
  private interface Turn {
    void run() throws Exception;
  }

  private final Process process;

  Victim(SoakService service, List<Site> sites, List<String> depot, long seed) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(service.shmDirectory(), Long.toString(seed)));
    arguments.addAll(depot);
    sites.forEach(site -> arguments.addAll(List.of(site.foreign(), site.lasting())));
    process = Jvm.start("-XX:+ExitOnOutOfMemoryError", Victim.class, arguments);
  }

  /**
   * SHM-DIRECTORY SEED, a depot's two addresses, then for each engine where to serve and whom to
   * call.
   */
  public static void main(String[] arguments) throws IOException {
    Findings findings = new Findings();
    SoakService service = new SoakService(findings, arguments[0]);
    SplittableRandom random = new SplittableRandom(Long.parseLong(arguments[1]));
    Depot depot = new Depot(service, false);
    depot.connect(List.of(arguments[2], arguments[3]));
    SplittableRandom trades = random.split();
    repeat(findings, () -> depot.step(trades));
    for (int i = 4; i < arguments.length; i += 2) {
      service.serve(arguments[i], SoakService.IMPATIENT);
      RandomCaller calls =
          new RandomCaller(
              service.connect(SoakService.IMPATIENT, arguments[i + 1]),
              findings,
              random.split(),
              false);
      repeat(findings, calls::step);
    }
    System.out.println("ready");
    System.in.read(); // It ends with its parent.
  }

  private static void repeat(Findings findings, Turn turn) {
    Runnable loop =
        () -> {
          try {
            while (findings.violations() == 0) {
              turn.run();
            }
          } catch (Throwable e) {
            findings.violate(e);
          }
          System.exit(1);
        };
    Thread.ofPlatform().daemon().start(loop);
  }

  void awaitReady() throws IOException {
    if (process.getInputStream().read() < 0) {
      throw new IOException("The second process did not start");
    }
  }

  void freeze(Duration time) throws IOException, InterruptedException {
    signal("STOP");
    try {
      Thread.sleep(time);
    } finally {
      signal("CONT");
    }
  }

  /** Fails if the process had ended by itself, as it does after a violation. */
  void kill() throws IOException, InterruptedException {
    if (!process.destroyForcibly().waitFor(30, TimeUnit.SECONDS) || process.exitValue() != KILLED) {
      throw new IOException("The second process failed: " + process);
    }
  }

  private void signal(String name) throws IOException, InterruptedException {
    Process kill = new ProcessBuilder("bash", "-c", "kill -" + name + " " + process.pid()).start();
    kill.waitFor();
    kill.destroy(); // Closes its pipes.
  }
}
