<?xml version="1.0" encoding="UTF-8"?>
<!-- Only resolves Hadoop's jars. The benchmark compiles the harness itself, into build/bench/hadoop. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>optplan</groupId>
  <artifactId>hadoop-harness</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-minicluster</artifactId>
      <version>3.4.1</version>
    </dependency>
  </dependencies>
</project>
