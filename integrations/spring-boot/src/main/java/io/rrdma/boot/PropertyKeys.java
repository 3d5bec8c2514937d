package io.rrdma.boot;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** The keys under {@code rrdma.} that an application has given and that nothing has read yet. */
final class PropertyKeys {
  private record Key(ConfigurationPropertyName name, boolean isVariable, String origin) {
    /** A variable may have an underscore where the name has a dash, and a list has indices. */
    boolean means(String known) {
      var own = name.isNumericIndex(name.getNumberOfElements() - 1) ? name.getParent() : name;
      return own.equals(ConfigurationPropertyName.of(known))
          || (isVariable && own.equals(ConfigurationPropertyName.of(known.replace('-', '.'))));
    }
  }

  private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("rrdma");
  private static final ConfigurationPropertyName CLIENTS = ROOT.append("clients");

  /** As the library does, this leaves alone the keys of its command and its tests. */
  private static final Pattern OUR_PROPERTY = Pattern.compile("rrdma\\.(?!home$|test\\.).*");

  /** Kubernetes sets variables such as RRDMA_SERVER_PORT for a service called rrdma-server. */
  private static final Pattern OUR_VARIABLE =
      Pattern.compile(
          "rrdma\\.(server|clients?|transport|webflux)(?!.*\\.(port\\b|service\\.host$))\\..*");

  private final List<Key> unread = new ArrayList<>();

  PropertyKeys(Environment environment) {
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource listed) {
        boolean variables = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
        Pattern ours = variables ? OUR_VARIABLE : OUR_PROPERTY;
        listed.stream()
            .filter(name -> ROOT.isAncestorOf(name) && ours.matcher(name.toString()).matches())
            .forEach(name -> unread.add(new Key(name, variables, originOf(name, source))));
      }
    }
  }

  /**
   * The names under {@code rrdma.clients.} in unread keys. Of two spellings of one name, such as
   * {@code order-service} and {@code orderservice}, the first counts.
   *
   * @param variables whether to look in the environment's variables, or in all other sources
   */
  List<String> clientNames(boolean variables) {
    Map<ConfigurationPropertyName, String> names = new LinkedHashMap<>();
    for (Key key : unread) {
      ConfigurationPropertyName name = key.name;
      if (key.isVariable == variables
          && CLIENTS.isAncestorOf(name)
          && name.getNumberOfElements() > 3) {
        names.putIfAbsent(name.chop(3), name.getElement(2, Form.ORIGINAL));
      }
    }
    return List.copyOf(names.values());
  }

  void markRead(String key) {
    unread.removeIf(given -> given.means(key));
  }

  /**
   * Refuses a key that is unread, since it is a misspelling.
   *
   * @param known by each prefix, the keys that may follow it
   */
  void requireAllRead(Map<String, List<String>> known) {
    if (unread.isEmpty()) {
      return;
    }
    Key key = unread.getFirst();
    String remedy =
        known.entrySet().stream()
            .filter(group -> ConfigurationPropertyName.of(group.getKey()).isAncestorOf(key.name))
            .map(group -> "After " + group.getKey() + ". comes one of " + group.getValue())
            .findFirst()
            .orElse(
                "A key starts with rrdma.server., rrdma.clients.NAME., rrdma.client. for all"
                    + " clients, rrdma.webflux., or rrdma.transport");
    throw new Misconfiguration("There is no property " + key.name + key.origin, remedy);
  }

  private static String originOf(ConfigurationPropertyName name, ConfigurationPropertySource in) {
    ConfigurationProperty property = in.getConfigurationProperty(name);
    return property == null || property.getOrigin() == null
        ? ""
        : " (" + property.getOrigin() + ")";
  }
}
