import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiCompatibilityChangeType;
import japicmp.model.JApiHasAccessModifier;
import japicmp.model.JApiParameter;
import javassist.CtClass;

/** Prints each break of the exported API as the changelog must list it: OLD-JARS NEW-JARS. */
void main(String[] paths) {
  Map<String, String> before = exports(paths[0]);
  Map<String, String> after = exports(paths[1]);
  before.forEach(
      (name, module) -> {
        if (!after.containsKey(name)) {
          print(name, "no longer exported");
        } else if (!after.get(name).equals(module)) {
          print(name, "moved to module " + after.get(name));
        }
      });

  var options = new JarArchiveComparatorOptions();
  // Supertypes from other libraries are missing on both sides alike.
  options.getIgnoreMissingClasses().setIgnoreAllMissingClasses(true);
  for (JApiClass type :
      new JarArchiveComparator(options).compare(archives(paths[0]), archives(paths[1]))) {
    type.getOldClass()
        .filter(old -> javassist.Modifier.isPublic(old.getModifiers()))
        .map(CtClass::getPackageName)
        .filter(name -> before.containsKey(name) && after.containsKey(name))
        .ifPresent(_ -> report(type));
  }
}

void report(JApiClass type) {
  String name = type.getFullyQualifiedName();
  report(name, type, false);
  if (type.getChangeStatus() == JApiChangeStatus.REMOVED) {
    return;
  }
  // japicmp does not know of sealed types.
  boolean sealed = type.getNewClass().filter(this::isSealed).isPresent();
  if (sealed && type.getOldClass().filter(this::isSealed).isEmpty()) {
    print(name, "now sealed");
  }
  report(name, type.getSuperclass(), sealed);
  type.getInterfaces().forEach(it -> report(name + ":" + it.getFullyQualifiedName(), it, sealed));
  type.getFields().stream()
      .filter(this::wasVisible)
      .forEach(field -> report(name + "#" + field.getName(), field, sealed));
  Stream.<JApiBehavior>concat(type.getConstructors().stream(), type.getMethods().stream())
      .filter(this::wasVisible)
      .forEach(member -> report(name + "#" + signature(member), member, sealed));
}

/** A new member counts too, since one that is abstract breaks implementations. */
boolean wasVisible(JApiHasAccessModifier member) {
  return member.getAccessModifier().getOldModifier().stream()
      .allMatch(old -> old == AccessModifier.PUBLIC || old == AccessModifier.PROTECTED);
}

void report(String name, JApiCompatibility element, boolean sealed) {
  element.getCompatibilityChanges().stream()
      .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
      .map(change -> change.getType())
      // No user implements a sealed interface.
      .filter(kind -> !sealed || kind != JApiCompatibilityChangeType.METHOD_ADDED_TO_INTERFACE)
      .forEach(kind -> print(name, kind.name().toLowerCase(Locale.ROOT).replace('_', ' ')));
}

boolean isSealed(CtClass type) {
  return !type.isEnum() && type.getClassFile2().getAttribute("PermittedSubclasses") != null;
}

String signature(JApiBehavior member) {
  return member.getParameters().stream()
      .map(JApiParameter::getType)
      .collect(Collectors.joining(", ", member.getName() + "(", ")"));
}

void print(String name, String what) {
  IO.println("- API: `" + name + "` " + what);
}

/** The module of each package that is exported to all. */
Map<String, String> exports(String jars) {
  Map<String, String> modules = new HashMap<>();
  for (var found : ModuleFinder.of(files(jars).toArray(Path[]::new)).findAll()) {
    ModuleDescriptor module = found.descriptor();
    Stream<String> names =
        module.isAutomatic()
            ? module.packages().stream()
            : module.exports().stream().filter(it -> !it.isQualified()).map(it -> it.source());
    names.forEach(name -> modules.put(name, module.name()));
  }
  return modules;
}

List<JApiCmpArchive> archives(String jars) {
  return files(jars).map(jar -> new JApiCmpArchive(jar.toFile(), "n.a.")).toList();
}

Stream<Path> files(String jars) {
  return jars.lines().map(Path::of);
}
