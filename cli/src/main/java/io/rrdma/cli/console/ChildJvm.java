package io.rrdma.cli.console;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds the command line of a second JVM that has this one's options and class path. */
public final class ChildJvm {
  private ChildJvm() {}

  public static List<String> command(List<String> jvmOptions, Class<?> main, String... args) {
    return command(jvmOptions, List.of(), main, args);
  }

  /** With more entries on the class path, which come first. */
  public static List<String> command(
      List<String> jvmOptions, List<String> libraries, Class<?> main, String... args) {
    List<String> classPath = new ArrayList<>(libraries);
    classPath.add(System.getProperty("java.class.path"));
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> !option.startsWith("-agentlib:jdwp")) // Its port is taken.
        .forEach(command::add);
    command.addAll(jvmOptions);
    command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath), main.getName()));
    command.addAll(List.of(args));
    return command;
  }
}
