<?xml version="1.0" encoding="UTF-8"?>
<!-- The Neo4j server that the tests and the benchmark run. neo4j_server.py reads the version from this file. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>safety-kg</groupId>
  <artifactId>neo4j-server</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>2026.10.2</version>
    </dependency>
  </dependencies>
</project>
