package io.rrdma.boot;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** What keeps an application from starting, and what to do about it. */
final class Misconfiguration extends IllegalArgumentException {
  /** Has Spring Boot print both in place of a stack trace. */
  static final class Analyzer extends AbstractFailureAnalyzer<Misconfiguration> {
    @Override
    protected FailureAnalysis analyze(Throwable failure, Misconfiguration cause) {
      return new FailureAnalysis(cause.problem + ".", cause.remedy + ".", cause);
    }
  }

  private static final long serialVersionUID = 1;
  private static final String FLAGS =
      "--add-exports java.base/jdk.internal.misc=ALL-UNNAMED --enable-native-access=ALL-UNNAMED";

  private final String problem;
  private final String remedy;

  Misconfiguration(String problem, String remedy) {
    this(problem, remedy, null);
  }

  Misconfiguration(String problem, String remedy, @Nullable Throwable cause) {
    super(problem + ". " + remedy, cause);
    this.problem = problem;
    this.remedy = remedy;
  }

  /** Says which server or client the library has refused to make. */
  static Misconfiguration of(String prefix, RuntimeException refusal) {
    return refusal instanceof Misconfiguration own
        ? own
        : new Misconfiguration(
            "Cannot start " + prefix + ". " + refusal.getMessage(),
            "Check the properties under " + prefix,
            refusal);
  }

  /** The library's own error would not say where a Spring Boot application puts the flag. */
  static void requireJvmFlag() {
    if (!Object.class.getModule().isExported("jdk.internal.misc", DirectBuffer.class.getModule())) {
      throw new Misconfiguration(
          "Reactor RDMA needs the JVM flags " + FLAGS,
          """
          Give them to java, or:
            for java -jar, put 'Add-Exports: java.base/jdk.internal.misc' and \
          'Enable-Native-Access: ALL-UNNAMED' in the jar's manifest;
            for spring-boot:run, put them in the property spring-boot.run.jvmArguments;
            for tests, put them in Surefire's argLine""");
    }
  }
}
