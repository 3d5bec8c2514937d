<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.rrdma</groupId>
  <artifactId>rrdma-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Reactor RDMA</name>
  <description>Reactive messaging and memory access over RDMA for the JVM</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>providers</module>
    <module>cm</module>
    <module>transport</module>
    <module>reactor-rdma</module>
    <module>integrations/rsocket</module>
    <module>integrations/ratis</module>
    <module>integrations/netty</module>
    <module>integrations/spring-boot</module>
    <module>cli</module>
    <module>examples</module>
    <module>bench</module>
    <module>stress</module>
    <module>lab</module>
    <module>checks</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>25</maven.compiler.release>
    <!-- The newest release that has our Reactor. -->
    <boot.version>4.1.3</boot.version>
    <grpc.version>1.85.1</grpc.version>
    <netty.version>4.2.21.Final</netty.version>
    <ratis.version>3.3.0</ratis.version>
    <spark.version>4.3.0</spark.version>
    <jvm.flags>--add-exports java.base/jdk.internal.misc=ALL-UNNAMED --enable-native-access=ALL-UNNAMED</jvm.flags>
    <!-- ThreadPriorityCheck objects to Thread.yield, which is how a poll loop shares its core. -->
    <errorprone.flags>-Xplugin:ErrorProne -Xep:ThreadPriorityCheck:OFF -XepExcludedPaths:.*/generated-(test-)?sources/.*</errorprone.flags>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.projectreactor</groupId>
        <artifactId>reactor-bom</artifactId>
        <version>2025.0.9</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>com.lmax</groupId>
        <artifactId>disruptor</artifactId>
        <version>4.0.0</version>
      </dependency>
      <dependency>
        <groupId>org.agrona</groupId>
        <artifactId>agrona</artifactId>
        <version>2.6.0</version>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>rrdma-verbs</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>rrdma-verbs</artifactId>
        <version>${project.version}</version>
        <type>test-jar</type>
        <scope>test</scope>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>rrdma-cm</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>rrdma-transport</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>reactor-rdma</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>rrdma-rsocket</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>rrdma-ratis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>rrdma-netty</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.rrdma</groupId>
        <artifactId>rrdma-cli</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <executions>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <!-- Later versions read module-info.class in Maven's own JVM, which fails on JDK 17. -->
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.1.0</version>
          <configuration>
            <!-- Other modules need the test jars to exist even when no test is compiled. -->
            <skip>false</skip>
          </configuration>
        </plugin>
        <plugin>
          <!-- Puts a program's libraries beside its jar, so that a built tree runs for any user. -->
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.9.0</version>
          <executions>
            <execution>
              <id>libraries</id>
              <phase>prepare-package</phase>
              <goals>
                <goal>copy-dependencies</goal>
              </goals>
              <configuration>
                <includeScope>runtime</includeScope>
                <outputDirectory>${project.build.directory}/lib</outputDirectory>
                <silent>true</silent>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <argLine>${jvm.flags} -Xmx1g -XX:+UseSerialGC</argLine>
            <trimStackTrace>false</trimStackTrace>
            <systemPropertyVariables>
              <rrdma.test.root>${maven.multiModuleProjectDirectory}</rrdma.test.root>
              <slf4j.internal.verbosity>ERROR</slf4j.internal.verbosity>
            </systemPropertyVariables>
            <properties>
              <configurationParameters>
                junit.jupiter.execution.timeout.default = 60 s
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <googleJavaFormat>
                <version>1.36.1</version>
                <reflowLongStrings>false</reflowLongStrings>
                <reorderImports>true</reorderImports>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- Many tests wait for timers. Named ones run alone, since the slow checks need the cores. -->
    <profile>
      <id>all-tests</id>
      <activation>
        <property>
          <name>!test</name>
        </property>
      </activation>
      <properties>
        <forkCount>2</forkCount>
      </properties>
    </profile>
    <profile>
      <id>find-jdk-25</id>
      <activation>
        <jdk>(,25)</jdk>
      </activation>
      <build>
        <plugins>
          <plugin>
            <!-- The toolchains plugin does not say what to install. -->
            <artifactId>maven-antrun-plugin</artifactId>
            <version>3.1.0</version>
            <inherited>false</inherited>
            <executions>
              <execution>
                <id>require-jdk-25</id>
                <phase>validate</phase>
                <goals>
                  <goal>run</goal>
                </goals>
                <configuration>
                  <target>
                    <exec executable="bash" outputproperty="jdk.found" errorproperty="jdk.remedy" resultproperty="jdk.status">
                      <arg file="${project.basedir}/.mvn/find-jdk"/>
                    </exec>
                    <fail message="${jdk.remedy}">
                      <condition>
                        <isfailure code="${jdk.status}"/>
                      </condition>
                    </fail>
                  </target>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-toolchains-plugin</artifactId>
            <version>3.3.0</version>
            <executions>
              <execution>
                <id>set-JAVA_HOME-to-a-JDK-25-if-this-fails</id>
                <goals>
                  <goal>select-jdk-toolchain</goal>
                </goals>
                <configuration>
                  <version>[25,)</version>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Spark's jars are some hundred megabytes, so only those who ask for them download them. -->
    <profile>
      <id>spark</id>
      <modules>
        <module>integrations/spark</module>
        <module>examples/spark</module>
      </modules>
    </profile>

    <!-- Sources and Javadoc jars. Maven itself must run on JDK 25, to read the module descriptors. -->
    <profile>
      <id>release</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.3.1</version>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <configuration>
              <!-- "missing" would ask for a tag that repeats each parameter's name. -->
              <doclint>all,-missing</doclint>
              <failOnWarnings>true</failOnWarnings>
              <detectOfflineLinks>false</detectOfflineLinks>
              <notimestamp>true</notimestamp>
              <quiet>true</quiet>
              <additionalJOptions>
                <additionalJOption>-J-XX:TieredStopAtLevel=1</additionalJOption>
              </additionalJOptions>
              <additionalOptions>
                <additionalOption>--no-fonts</additionalOption>
              </additionalOptions>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- Given the descriptor alone, javadoc documents the packages that are exported to all. The
         plugin would also name those that are exported to our own modules. -->
    <profile>
      <id>javadoc-of-the-exports</id>
      <activation>
        <file>
          <exists>${basedir}/src/main/java/module-info.java</exists>
        </file>
      </activation>
      <build>
        <pluginManagement>
          <plugins>
            <plugin>
              <artifactId>maven-javadoc-plugin</artifactId>
              <configuration>
                <sourceFileIncludes>
                  <sourceFileInclude>module-info.java</sourceFileInclude>
                </sourceFileIncludes>
              </configuration>
            </plugin>
          </plugins>
        </pluginManagement>
      </build>
    </profile>

    <!-- What CI adds. Maven itself must run on JDK 25: .mvn/jvm.config opens javac to Error Prone. -->
    <profile>
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <compilerArgs>
                <arg>-Xlint:all,-processing</arg>
                <arg>-Werror</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.53.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.rrdma -XepOpt:NullAway:JSpecifyMode=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.flags} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
