package io.rrdma.checks;

import static java.util.stream.Collectors.toCollection;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The main code of every module keeps the {@link Rules}. */
class StructureTest {
  private static final List<String> LIBRARIES =
      List.of("providers", "cm", "transport", "reactor-rdma");

  /** The only arrows from an API package to the machinery that implements its interfaces. */
  private static final Set<String> WIRING =
      Set.of("io.rrdma.transport.TransportWiring", "io.rrdma.reactor.Wiring");

  private static final int MAX_CYCLE = 8;

  private static List<BuiltModule> modules;
  private static JavaClasses all;

  @BeforeAll
  static void readTheClasses() throws IOException {
    modules = BuiltModule.all();
    all =
        new ClassFileImporter()
            .importPaths(modules.stream().flatMap(BuiltModule::classFiles).toList());
  }

  @Test
  void packagesFormNoCycle() {
    Rules.noPackageCycleExceptThrough(WIRING).check(all);
  }

  @ParameterizedTest
  @MethodSource({"libraries", "integrations"})
  void classCyclesAreSmall(String module) {
    Rules.noClassCycleAbove(MAX_CYCLE).check(classesOf(module));
  }

  @ParameterizedTest
  @ValueSource(strings = "reactor-rdma")
  @MethodSource("integrations")
  void anyoneCouldHaveWritten(String module) {
    Rules.useOnlyThemselvesAnd(exported()).check(classesOf(module));
  }

  /** It calls libibumad, and looks for rdma-core's libraries, with the engines' native calls. */
  @Test
  void theCommandUsesOneInternalPackage() {
    Set<String> allowed = exported();
    assertTrue(allowed.add("io.rrdma.verbs.ffi"));
    Rules.useOnlyThemselvesAnd(allowed).check(classesOf("cli"));
  }

  @Test
  void aPackageThatIsExportedToOurOwnModulesIsInternal() {
    assertTrue(exported().contains("io.rrdma.verbs"));
    assertFalse(exported().contains("io.rrdma.verbs.engine"));
  }

  @Test
  void noTwoClassesShareAName() {
    Rules.noSharedSimpleName().check(all);
  }

  static List<String> libraries() {
    return LIBRARIES;
  }

  static Stream<String> integrations() {
    return modules.stream().map(BuiltModule::name).filter(name -> name.startsWith("integrations/"));
  }

  private static Set<String> exported() {
    return modules.stream()
        .filter(BuiltModule::hasDescriptor)
        .flatMap(module -> module.exports().stream())
        .collect(toCollection(HashSet::new));
  }

  /** A rule fails if it is given no class, so a wrong name cannot pass. */
  private static JavaClasses classesOf(String module) {
    Path directory = Checkout.ROOT.resolve(module);
    return all.that(
        DescribedPredicate.describe(
            "are in " + module,
            type -> Path.of(type.getSource().orElseThrow().getUri()).startsWith(directory)));
  }
}
