package io.rrdma.checks;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.module.ModuleDescriptor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A Maven module of the checkout that has main code, and what the compiler made of that. */
record BuiltModule(Path directory) {
  private static final String SOURCES = "src/main/java";

  /** Whether the profile that builds Spark's modules is on. */
  private static final boolean WITH_SPARK = Boolean.getBoolean("rrdma.test.spark");

  static List<BuiltModule> all() throws IOException {
    return Checkout.files("pom.xml").stream()
        .map(Path::getParent)
        .filter(directory -> Files.isDirectory(directory.resolve(SOURCES)))
        .filter(directory -> WITH_SPARK || !directory.endsWith("spark"))
        .map(BuiltModule::new)
        .toList();
  }

  /** Its path in the checkout, such as {@code integrations/ratis}. */
  String name() {
    return Checkout.ROOT.relativize(directory).toString();
  }

  /** The classes of its sources, without those that JMH generates or that a rename left behind. */
  Stream<Path> classFiles() {
    Path sources = directory.resolve(SOURCES);
    try (Stream<Path> files = Files.walk(classes())) {
      return files
          .filter(file -> file.toString().endsWith(".class"))
          .filter(file -> !file.toString().endsWith("-info.class"))
          .filter(file -> Files.exists(sources.resolve(sourceOf(classes().relativize(file)))))
          .toList()
          .stream();
    } catch (IOException e) {
      throw new UncheckedIOException(name() + " is not built: does checks/pom.xml name it?", e);
    }
  }

  boolean hasDescriptor() {
    return Files.exists(directory.resolve(SOURCES).resolve("module-info.java"));
  }

  /** The packages that its descriptor exports to all. */
  Set<String> exports() {
    try (InputStream in = Files.newInputStream(classes().resolve("module-info.class"))) {
      return ModuleDescriptor.read(in).exports().stream()
          .filter(export -> !export.isQualified())
          .map(ModuleDescriptor.Exports::source)
          .collect(toSet());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path classes() {
    return directory.resolve("target/classes");
  }

  private static String sourceOf(Path classFile) {
    return classFile.toString().replaceFirst("(\\$.*)?\\.class$", ".java");
  }
}
