<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.rrdma</groupId>
    <artifactId>rrdma-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>rrdma-rsocket</artifactId>
  <description>An RSocket transport on any engine</description>

  <properties>
    <rsocket.version>1.1.5</rsocket.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.rrdma</groupId>
      <artifactId>reactor-rdma</artifactId>
    </dependency>
    <dependency>
      <groupId>io.rsocket</groupId>
      <artifactId>rsocket-core</artifactId>
      <version>${rsocket.version}</version>
    </dependency>
    <dependency>
      <groupId>io.rsocket</groupId>
      <artifactId>rsocket-test</artifactId>
      <version>${rsocket.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>org.mockito</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.rrdma</groupId>
      <artifactId>rrdma-verbs</artifactId>
      <type>test-jar</type>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- The tests track every buffer but record no stack trace: to see where one leaked, drop
             targetRecords and StackTraceInThrowable. RSocket's suite would run 200 full
             collections whenever it finds a last buffer still on its way. -->
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>${jvm.flags} -Xms1g -Xmx2g -XX:+UseSerialGC --sun-misc-unsafe-memory-access=allow -XX:-StackTraceInThrowable -XX:+DisableExplicitGC -Dio.netty.leakDetection.targetRecords=0</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
