<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>fs.defaultFS</name>
    <value>hdfs://localhost:9000</value>
  </property>

  <!-- daemons.sh passes cluster.dir and cluster.memory-mb to Java as system properties. -->
  <property>
    <name>hadoop.tmp.dir</name>
    <value>${cluster.dir}/data</value>
  </property>
</configuration>
