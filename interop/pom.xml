<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>quaymaster</groupId>
  <artifactId>interop</artifactId>
  <version>0</version>
  <description>Drives real Quaymaster processes with IBM's unmodified Java and JMS client.</description>

  <properties>
    <client.newest>10.0.1.0</client.newest>
    <client.version>${client.newest}</client.version>
    <quaymaster.binary>${project.basedir}/../target/debug/quaymaster</quaymaster.binary>

    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.ibm.mq</groupId>
      <artifactId>com.ibm.mq.allclient</artifactId>
      <version>${client.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
    <!-- A real transaction manager, and the three libraries that it expects its host to provide. -->
    <dependency>
      <groupId>org.jboss.narayana.jta</groupId>
      <artifactId>narayana-jta</artifactId>
      <version>7.3.4.Final</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>jakarta.transaction</groupId>
      <artifactId>jakarta.transaction-api</artifactId>
      <version>2.0.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jboss.logging</groupId>
      <artifactId>jboss-logging</artifactId>
      <version>3.6.3.Final</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jboss</groupId>
      <artifactId>jboss-transaction-spi</artifactId>
      <version>8.0.0.Final</version>
      <scope>test</scope>
    </dependency>
    <!-- The second resource in its transactions. -->
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>2.5.252</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.json</groupId>
      <artifactId>json</artifactId>
      <version>20260814</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${project.basedir}/../target/interop/${client.version}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
        <configuration>
          <compilerArgs>
            <!-- IBM's header classes carry annotations from a library that the client does not bring. -->
            <arg>-Xlint:all,-classfile</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.6</version>
        <configuration>
          <!-- The runs are too short to repay the optimising compiler. The heap holds 100 MB messages. -->
          <argLine>-Xmx2g -XX:+UseSerialGC -XX:TieredStopAtLevel=1</argLine>
          <!-- IBM's client writes its logs into the working directory. -->
          <workingDirectory>${project.build.directory}</workingDirectory>
          <failIfNoTests>true</failIfNoTests>
          <!-- Counts for each class come out wrong when classes run concurrently. The totals are right. -->
          <statelessTestsetInfoReporter>
            <disable>true</disable>
          </statelessTestsetInfoReporter>
          <systemPropertyVariables>
            <interop.binary>${quaymaster.binary}</interop.binary>
            <interop.docs>${project.basedir}/../docs</interop.docs>
            <interop.client>${client.version}</interop.client>
            <interop.client.newest>${client.newest}</interop.client.newest>
            <interop.slapd>${project.basedir}/../target/slapd</interop.slapd>
            <!-- Before 9.4, the client takes cipher suites for IBM's JRE unless told otherwise. -->
            <com.ibm.mq.cfg.useIBMCipherMappings>false</com.ibm.mq.cfg.useIBMCipherMappings>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <configLocation>${project.basedir}/checkstyle.xml</configLocation>
          <includeTestSourceDirectory>true</includeTestSourceDirectory>
          <sourceDirectories>
            <sourceDirectory>${project.basedir}/../bench/java</sourceDirectory>
            <sourceDirectory>${project.basedir}/../examples</sourceDirectory>
            <sourceDirectory>${project.basedir}/joram</sourceDirectory>
          </sourceDirectories>
        </configuration>
        <dependencies>
          <dependency>
            <groupId>com.puppycrawl.tools</groupId>
            <artifactId>checkstyle</artifactId>
            <version>10.26.1</version>
          </dependency>
        </dependencies>
      </plugin>
    </plugins>
  </build>
</project>
