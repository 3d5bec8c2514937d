package io.rrdma.boot;

import io.rrdma.reactor.RdmaClient;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Makes each client a bean. The client {@code orders} has that qualifier and the bean name {@code
 * ordersRdmaClient}, which leaves {@code orders} to the application.
 */
final class ClientBeans implements ImportBeanDefinitionRegistrar {
  static final String OWNER = "rrdmaClients";

  private final Environment environment;

  ClientBeans(Environment environment) {
    this.environment = environment;
  }

  @Override
  public void registerBeanDefinitions(AnnotationMetadata source, BeanDefinitionRegistry registry) {
    RdmaProperties properties = new RdmaProperties(environment);
    if (!properties.clients.isEmpty() || !properties.server.address().isEmpty()) {
      Misconfiguration.requireJvmFlag();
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
}
