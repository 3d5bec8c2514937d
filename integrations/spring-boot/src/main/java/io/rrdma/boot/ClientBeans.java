package io.rrdma.boot;

import io.rrdma.reactor.RdmaClient;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/**
 * Checks that the JVM has what the properties need, and makes each client a bean. The client {@code
 * orders} has that qualifier and the bean name {@code ordersRdmaClient}, which leaves {@code
 * orders} to the application.
 */
final class ClientBeans implements ImportBeanDefinitionRegistrar {
  static final String OWNER = "rrdmaClients";
  static final String HTTP_CLIENT = "reactor.netty.http.client.HttpClient";
  static final String SERVER_FACTORY =
      "org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory";
  static final String CONNECTOR_BUILDER =
      "org.springframework.boot.http.client.reactive.ClientHttpConnectorBuilder";

  private final Environment environment;
  private final ClassLoader classes;

  ClientBeans(Environment environment, ClassLoader classes) {
    this.classes = classes;
    this.environment = environment;
  }

  @Override
  public void registerBeanDefinitions(AnnotationMetadata source, BeanDefinitionRegistry registry) {
    RdmaProperties properties = new RdmaProperties(environment);
    if (!properties.clients.isEmpty()
        || !properties.server.address().isEmpty()
        || properties.webFlux.isOn()) {
      Misconfiguration.requireJvmFlag();
    }
    if (!properties.webFlux.address().isEmpty()) {
      requireClass(SERVER_FACTORY, "rrdma.webflux.address", "spring-boot-starter-webflux");
    }
    if (!properties.webFlux.peers().isEmpty()) {
      requireClass(CONNECTOR_BUILDER, "rrdma.webflux.peers", "spring-boot-starter-webclient");
      requireClass(HTTP_CLIENT, "rrdma.webflux.peers", "spring-boot-starter-webclient");
    }
    for (String name : properties.clients.keySet()) {
      RootBeanDefinition bean = new RootBeanDefinition();
      bean.setTargetType(RdmaClient.class);
      bean.setFactoryBeanName(OWNER);
      bean.setFactoryMethodName("get");
      bean.getConstructorArgumentValues().addIndexedArgumentValue(0, name);
      bean.setDependsOn(OWNER);
      bean.setDestroyMethodName(""); // Their owner drains them.
      bean.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
      registry.registerBeanDefinition(name + "RdmaClient", bean);
    }
  }

  private void requireClass(String name, String key, String starter) {
    if (!ClassUtils.isPresent(name, classes)) {
      throw new Misconfiguration(
          key + " is set, but the application lacks " + name, "Depend on " + starter);
    }
  }
}
