package io.rrdma.bench.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rrdma.bench.subject.Job;
import io.rrdma.cli.console.ChildJvm;
import io.rrdma.cli.console.CommandFailure;
import io.rrdma.cli.console.CompilerTime;
import io.rrdma.cli.console.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * A {@link SubjectRunner}, pinned to its cores. The kernel ends it if the thread that started it
 * dies.
 */
final class WorkerProcess {
  private static final List<String> JVM_OPTIONS =
      List.of("-Xms1g", "-Xmx1g", "-Xmn64m", CompilerTime.JVM_OPTION, Footprint.JVM_OPTION);

  private final String name;
  private final Process process;

  WorkerProcess(String role, Job job, String where, List<Integer> cores) throws IOException {
    name = "The " + (role.equals("serve") ? "server" : "client") + " of " + job.label();
    String cpuList = cores.stream().map(String::valueOf).collect(Collectors.joining(","));
    List<String> command =
        new ArrayList<>(List.of("setpriv", "--pdeathsig", "KILL", "taskset", "-c", cpuList));
    List<String> options = new ArrayList<>(JVM_OPTIONS);
    options.addAll(Subjects.of(job).jvmOptions());
    command.addAll(
        ChildJvm.command(
            options,
            job.build() == null ? Subjects.of(job).classPath() : libraryIn(Path.of(job.build())),
            SubjectRunner.class,
            role,
            Json.GSON.toJsonTree(job).toString(),
            where));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  private static List<String> libraryIn(Path folder) throws IOException {
    List<String> jars = new ArrayList<>();
    try (var found =
        Files.newDirectoryStream(
            folder, "{reactor-rdma,rrdma-verbs,rrdma-cm,rrdma-transport}-*.jar")) {
      found.forEach(jar -> jars.add(jar.toString()));
    }
    if (jars.size() != 4) {
      throw new CommandFailure(
          folder + " lacks the library's four jars: run 'mvn package' in that checkout");
    }
    return jars;
  }

  boolean alive() {
    return process.isAlive();
  }

  long pid() {
    return process.pid();
  }

  void ask(String request) throws IOException {
    try {
      process.outputWriter(UTF_8).append(request + "\n").flush();
    } catch (IOException e) {
      answer(); // It has died, and may have said why.
      throw e;
    }
  }

  String answer() throws IOException {
    for (String line; (line = process.inputReader(UTF_8).readLine()) != null; ) {
      if (line.startsWith(SubjectRunner.ANSWER)) {
        return line.substring(SubjectRunner.ANSWER.length());
      } else if (line.startsWith(SubjectRunner.FAILURE)) {
        throw new CommandFailure(
            name + " failed: " + line.substring(SubjectRunner.FAILURE.length()));
      }
      System.err.println(line);
    }
    throw new CommandFailure(
        name + " ended early, with status " + process.onExit().join().exitValue());
  }

  Interval interval() throws IOException {
    return Json.GSON.fromJson(answer(), Interval.class);
  }

  void askToEnd() {
    try {
      process.getOutputStream().close();
    } catch (IOException _) {
      // It has ended already.
    }
  }

  void awaitEnd() {
    process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join();
    process.destroyForcibly().onExit().join();
  }
}
