package io.rrdma.checks;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.ArchRule;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each rule passes on classes that keep it, and fails on classes that just break it. */
class RulesTest {
  private static final String ROOT = "io.rrdma.";

  @TempDir private Path directory;

  @Test
  void onlyTheWiringMayCloseAPackageCycle() throws IOException {
    ArchRule rule = Rules.noPackageCycleExceptThrough(Set.of(ROOT + "api.Wiring"));
    define("api.Api");
    define("api.parts.Part", "api.Api");
    define("api.Wiring", "api.parts.Part");
    define("api.Wiring$Nested", "api.parts.Part");
    rule.check(defined());
    define("api.WiringHelper", "api.parts.Part");
    assertFails(rule, "WiringHelper");
  }

  @Test
  void cyclesThatShareAClassAreOneAndNestedClassesDoNotAddToIt() throws IOException {
    ArchRule rule = Rules.noClassCycleAbove(3);
    define("a.Hub", "a.First", "a.Second", "a.Third");
    define("a.First", "a.Hub");
    define("a.Second", "a.Second$Nested");
    define("a.Second$Nested", "a.Hub");
    define("a.Third");
    rule.check(defined());
    define("a.Third$Nested", "a.Hub");
    assertFails(rule, "4 classes reach each other");
  }

  @Test
  void aSubPackageOfAnExportedOneIsInternal() throws IOException {
    ArchRule rule = Rules.useOnlyThemselvesAnd(Set.of(ROOT + "library"));
    define("user.own.Helper");
    define("user.Main", "user.own.Helper", "library.Api");
    rule.check(defined());
    define("user.Intruder", "library.parts.Part");
    assertFails(rule, "library.parts.Part");
  }

  @Test
  void aNameMayNotReturnInAnotherPackage() throws IOException {
    ArchRule rule = Rules.noSharedSimpleName();
    define("a.Sender");
    define("b.Receiver");
    rule.check(defined());
    define("b.Sender");
    assertFails(rule, "[io.rrdma.a.Sender, io.rrdma.b.Sender]");
  }

  private void assertFails(ArchRule rule, String text) {
    String message = assertThrows(AssertionError.class, () -> rule.check(defined())).getMessage();
    assertTrue(message.contains(text), message);
  }

  /** Writes a class that has a field of each used type. */
  private void define(String name, String... used) throws IOException {
    Files.write(
        directory.resolve(name + ".class"),
        ClassFile.of()
            .build(
                ClassDesc.of(ROOT + name),
                type -> {
                  for (int i = 0; i < used.length; i++) {
                    type.withField("field" + i, ClassDesc.of(ROOT + used[i]), 0);
                  }
                }));
  }

  private JavaClasses defined() {
    return new ClassFileImporter().importPath(directory);
  }
}
