package io.rrdma.checks;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.SimpleConditionEvent.violated;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.lang.ArchCondition;
import com.tngtech.archunit.lang.ArchRule;
import com.tngtech.archunit.lang.ConditionEvents;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/** The rules of the code's structure. In each, a nested class counts as its top-level class. */
final class Rules {
  private Rules() {}

  /** What the {@code wiring} classes use does not count. */
  static ArchRule noPackageCycleExceptThrough(Set<String> wiring) {
    return slices()
        .matching("(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(
            describe("wiring", (JavaClass type) -> wiring.contains(ClassGraph.nodeOf(type))),
            alwaysTrue());
  }

  static ArchRule noClassCycleAbove(int limit) {
    return together(
        "form no cycle of more than " + limit,
        types ->
            new ClassGraph(types)
                .cycles().stream()
                    .filter(cycle -> cycle.size() > limit)
                    .map(cycle -> cycle.size() + " classes reach each other: " + cycle)
                    .toList());
  }

  /** The checked classes may use each other, and of the project's others only these packages. */
  static ArchRule useOnlyThemselvesAnd(Set<String> packages) {
    return together(
        "use only exported packages",
        types -> {
          Set<JavaClass> own = Set.copyOf(types);
          return types.stream()
              .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
              .filter(
                  use -> {
                    JavaClass used = use.getTargetClass().getBaseComponentType();
                    return used.getName().startsWith("io.rrdma.")
                        && !own.contains(used)
                        && !packages.contains(used.getPackageName());
                  })
              .map(Dependency::getDescription)
              .toList();
        });
  }

  static ArchRule noSharedSimpleName() {
    return together(
        "have names of their own",
        types ->
            types.stream()
                .filter(JavaClass::isTopLevelClass)
                .collect(
                    groupingBy(
                        JavaClass::getSimpleName,
                        mapping(JavaClass::getName, toCollection(TreeSet::new))))
                .values()
                .stream()
                .filter(names -> names.size() > 1)
                .map(names -> "These share a name: " + names)
                .toList());
  }

  /** A rule about all the classes at once. */
  private static ArchRule together(
      String description, Function<Collection<JavaClass>, List<String>> violations) {
    return classes()
        .should(
            new ArchCondition<>(description) {
              private final List<JavaClass> seen = new ArrayList<>();

              @Override
              public void check(JavaClass type, ConditionEvents events) {
                seen.add(type);
              }

              @Override
              public void finish(ConditionEvents events) {
                violations.apply(seen).forEach(text -> events.add(violated(text, text)));
                seen.clear();
              }
            });
  }
}
