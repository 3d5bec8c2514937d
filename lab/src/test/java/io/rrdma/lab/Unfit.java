package io.rrdma.lab;

import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.launcher.PostDiscoveryFilter;

/** Leaves out the tests that a stand-in adapter cannot run, by their exact names. */
final class Unfit implements PostDiscoveryFilter {
  private final Set<String> listed;
  private final Set<String> unknown;

  Unfit(Set<String> listed) {
    this.listed = listed;
    unknown = new TreeSet<>(listed);
  }

  @Override
  public FilterResult apply(TestDescriptor test) {
    String name = Outcomes.nameOf(test.getSource());
    unknown.remove(name);
    return FilterResult.includedIf(!listed.contains(name));
  }

  /** Returns whether every name in the list is a test's. */
  boolean report(Path file) {
    if (!listed.isEmpty()) {
      System.out.println("Left out: the " + listed.size() + " tests in " + file);
    }
    unknown.forEach(name -> System.out.println("No such test, so remove it: " + name));
    return unknown.isEmpty();
  }
}
