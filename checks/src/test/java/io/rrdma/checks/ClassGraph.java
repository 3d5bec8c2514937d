package io.rrdma.checks;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import com.tngtech.archunit.core.domain.JavaClass;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Which top-level class uses which. ArchUnit lists single cycles, but not the sets they form. */
final class ClassGraph {
  private final Map<String, Set<String>> uses = new HashMap<>();

  ClassGraph(Collection<JavaClass> types) {
    for (JavaClass type : types) {
      Set<String> used = uses.computeIfAbsent(nodeOf(type), _ -> new HashSet<>());
      type.getDirectDependenciesFromSelf().forEach(use -> used.add(nodeOf(use.getTargetClass())));
    }
  }

  /** The name of the top-level class. */
  static String nodeOf(JavaClass type) {
    return type.getBaseComponentType().getName().split("\\$", 2)[0];
  }

  /** The strongly connected sets. A class that is in no cycle is a set of one. */
  Set<Set<String>> cycles() {
    Map<String, Set<String>> reach = new HashMap<>();
    uses.keySet().forEach(node -> reach.put(node, reachableFrom(node)));
    return uses.keySet().stream()
        .<Set<String>>map(
            node ->
                reach.get(node).stream()
                    .filter(other -> reach.get(other).contains(node))
                    .collect(toCollection(TreeSet::new)))
        .collect(toSet());
  }

  private Set<String> reachableFrom(String start) {
    Set<String> reached = new HashSet<>();
    Deque<String> open = new ArrayDeque<>(List.of(start));
    while (!open.isEmpty()) {
      String node = open.pop();
      if (uses.containsKey(node) && reached.add(node)) {
        open.addAll(uses.get(node));
      }
    }
    return reached;
  }
}
