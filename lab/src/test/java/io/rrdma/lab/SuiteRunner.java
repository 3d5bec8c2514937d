package io.rrdma.lab;

import io.rrdma.cli.Background;
import io.rrdma.testing.Await;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.discovery.ClassSelector;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * Runs, in one JVM, every test that takes an engine on one RDMA device, and the lab's own tests.
 */
@Command(name = "lab/suites")
public final class SuiteRunner implements Callable<Integer> {
  /** What the class file of a suite that takes an engine refers to. */
  private static final Pattern ENGINE = Pattern.compile("TestEngine|io/rrdma/\\w+/Setup");

  /** Soft-RoCE carries nothing more once its dummy interface has been down. */
  private static final String LAST = LinkDownTest.class.getName();

  @Parameters(description = "An IP address of the device, or 'iwarp' for a run without one.")
  private String address;

  @Option(names = "--only", description = "Run the tests in whose Class.method this is found.")
  private Pattern only;

  @Option(names = "--repeat", description = "Run them so many times, to find a rare failure.")
  private int rounds = 1;

  @Option(names = "--skips", description = "Fail unless exactly the tests listed here are skipped.")
  private Path skips;

  @Option(names = "--guest", description = "Also run the tests that change the guest's network.")
  private boolean guest;

  @Option(names = "--stand-in", description = "The device is a stand-in, which cannot run these.")
  private Path standIn;

  public static void main(String[] args) {
    System.exit(new CommandLine(new SuiteRunner()).execute(args));
  }

  @Override
  public Integer call() throws Exception {
    String host = address.strip();
    if (host.equals("iwarp")) {
      System.setProperty("rrdma.test.engines", host);
      new Background("devices").awaitExit(0); // So that a class cache has the commands too.
    } else {
      boolean bare = host.contains(":") && !host.startsWith("[");
      System.setProperty("rrdma.test.engines", "rdma@" + (bare ? "[" + host + "]" : host));
      System.setProperty("rrdma.test.device", Lab.device());
      System.out.println("Testing " + Lab.device());
    }

    PostDiscoveryFilter chosen =
        test ->
            FilterResult.includedIf(
                only == null || only.matcher(Outcomes.nameOf(test.getSource())).find());
    Unfit unfit = new Unfit(standIn == null ? Set.of() : Outcomes.namesIn(standIn));
    Outcomes outcomes = new Outcomes();
    Launcher launcher =
        LauncherFactory.create(
            LauncherConfig.builder()
                .enableTestEngineAutoRegistration(false)
                .addTestEngines(new JupiterTestEngine())
                .build());
    LauncherDiscoveryRequest request =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(suites())
            .filters(unfit, chosen, TagFilter.excludeTags(leftOut()))
            .configurationParameter(
                "junit.jupiter.execution.timeout.default", 2 * Await.PATIENCE.toSeconds() + " s")
            .build();
    for (int round = 0; round < rounds; round++) {
      launcher.execute(request, outcomes);
    }
    boolean listed = unfit.report(standIn);
    return outcomes.report(skips, only) && listed ? 0 : 1;
  }

  /** A slow test would take minutes in the guest, so there it runs only when --only names it. */
  private String leftOut() {
    String tags = !guest ? "host | guest" : only == null ? "host | slow" : "host";
    return standIn == null ? tags + " | stand-in" : tags;
  }

  private static List<ClassSelector> suites() throws Exception {
    Path tests =
        Path.of(SuiteRunner.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (JarFile jar = new JarFile(tests.toFile())) {
      return jar.stream()
          .map(JarEntry::getName)
          .filter(file -> file.endsWith("Test.class") && !file.contains("$"))
          .map(file -> file.replace(".class", "").replace('/', '.'))
          .sorted(
              Comparator.<String, Boolean>comparing(LAST::equals).thenComparing(Object::toString))
          .map(DiscoverySelectors::selectClass)
          .filter(test -> test.getClassName().startsWith("io.rrdma.lab.") || takesAnEngine(test))
          .toList();
    }
  }

  /** The other tests would only repeat what they do without a device, and slowly. */
  private static boolean takesAnEngine(ClassSelector test) {
    for (Class<?> type = test.getJavaClass(); type != null; type = type.getSuperclass()) {
      try (InputStream in =
          type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
        if (ENGINE.matcher(new String(in.readAllBytes(), StandardCharsets.ISO_8859_1)).find()) {
          return true;
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return false;
  }
}
