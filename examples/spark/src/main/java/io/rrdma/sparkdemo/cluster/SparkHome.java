package io.rrdma.sparkdemo.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A {@code SPARK_HOME} in a private directory: Spark's jars from Maven, and its settings. */
record SparkHome(Path directory) {
  static final String HOST = "127.0.0.1";

  /** The daemons say at level INFO that they are ready. */
  private static final String LOGGING =
      """
      rootLogger = WARN, console
      logger.deploy = INFO
      logger.deploy.name = org.apache.spark.deploy
      appender.console.type = Console
      appender.console.name = console
      appender.console.target = SYSTEM_ERR
      appender.console.layout.type = PatternLayout
      appender.console.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1}: %m%n%ex
      """;

  void layOut(Path jars, List<String> settings) throws IOException {
    Files.createSymbolicLink(directory.resolve("jars"), jars.toRealPath());
    Path conf = Files.createDirectory(directory.resolve("conf"));
    Files.writeString(conf.resolve("log4j2.properties"), LOGGING);
    Files.write(conf.resolve("spark-defaults.conf"), settings);
  }

  /**
   * Does what {@code bin/spark-class} does, which Maven does not serve: it asks Spark's launcher
   * for the command line. The process is ended if the calling thread dies.
   */
  ProcessBuilder sparkClass(String name, List<String> arguments) throws IOException {
    List<String> question = new ArrayList<>();
    question.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    question.addAll(List.of("-Xmx128m", "-cp", directory.resolve("jars") + "/*"));
    question.addAll(List.of("org.apache.spark.launcher.Main", name));
    question.addAll(arguments);
    Process launcher = command(question).redirectErrorStream(true).start();
    String answer = new String(launcher.getInputStream().readAllBytes(), UTF_8);
    String mark = "\0\n"; // What precedes it is for people.
    if (launcher.onExit().join().exitValue() != 0 || !answer.contains(mark)) {
      throw new IOException("Spark's launcher failed: " + answer);
    }
    return command(
        Stream.concat(
                Stream.of("setpriv", "--pdeathsig", "TERM"),
                Stream.of(answer.substring(answer.indexOf(mark) + mark.length()).split("\0")))
            .toList());
  }

  private ProcessBuilder command(List<String> words) {
    ProcessBuilder command = new ProcessBuilder(words).directory(directory.toFile());
    Map<String, String> environment = command.environment();
    // The user may have a Spark or a Hadoop of their own.
    environment.keySet().removeIf(name -> name.matches("(SPARK|HADOOP|YARN)_.*"));
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("SPARK_HOME", directory.toString());
    environment.put("SPARK_CONF_DIR", directory.resolve("conf").toString());
    environment.put("SPARK_SCALA_VERSION", "2.13");
    environment.put("SPARK_LOCAL_IP", HOST);
    environment.put("SPARK_LOCAL_HOSTNAME", HOST);
    environment.put("SPARK_LOCAL_DIRS", directory.resolve("local").toString());
    environment.put("SPARK_DAEMON_MEMORY", "256m");
    environment.put("SPARK_DAEMON_JAVA_OPTS", Submission.QUICK_START + " " + temporaryFiles());
    return command;
  }

  /** Keeps what a killed JVM leaves behind, such as its native libraries, in the directory. */
  String temporaryFiles() {
    return "-XX:-UsePerfData \"-Djava.io.tmpdir=" + directory + "\"";
  }
}
