package io.rrdma.cli.doctor;

import io.rrdma.verbs.Devices;
import java.util.Objects;
import picocli.CommandLine.IVersionProvider;

/** The lines of {@code rrdma --version}. */
public final class Version implements IVersionProvider {
  @Override
  public String[] getVersion() {
    return new String[] {
      "rrdma "
          + Objects.requireNonNullElse(
              Version.class.getPackage().getImplementationVersion(), "(not packaged)"),
      Devices.providers().stream()
          .flatMap(provider -> provider.library().stream())
          .findFirst()
          .map(file -> file.replace(".so.", " "))
          .orElse("libibverbs not found"),
      "Java " + Runtime.version()
    };
  }
}
