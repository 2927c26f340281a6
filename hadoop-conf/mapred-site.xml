<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>mapreduce.framework.name</name>
    <value>yarn</value>
  </property>
  <property>
    <name>mapreduce.jobhistory.address</name>
    <value>localhost:10020</value>
  </property>
  <property>
    <name>mapreduce.client.submit.file.replication</name>
    <value>1</value>
  </property>
  <property>
    <name>mapreduce.application.classpath</name>
    <value>$CLUSTER_CLASSPATH</value>
  </property>

  <!-- A task gets Hadoop's default of 1024 MB, unless its job asks for more. -->
  <property>
    <name>mapreduce.map.memory.mb</name>
    <value>1024</value>
  </property>
  <property>
    <name>mapreduce.reduce.memory.mb</name>
    <value>1024</value>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.resource.mb</name>
    <value>640</value>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.command-opts</name>
    <value>-Xmx400m</value>
  </property>
  <property>
    <name>mapred.child.java.opts</name>
    <value>-Xmx400m</value>
  </property>
  <property>
    <name>mapreduce.task.io.sort.mb</name>
    <value>64</value>
  </property>

  <!-- Containers inherit CLUSTER_JAVA_FLAGS and CLUSTER_CLASSPATH from the node manager. -->
  <property>
    <name>yarn.app.mapreduce.am.admin-command-opts</name>
    <value>$CLUSTER_JAVA_FLAGS</value>
  </property>
  <property>
    <name>mapreduce.admin.map.child.java.opts</name>
    <value>$CLUSTER_JAVA_FLAGS</value>
  </property>
  <property>
    <name>mapreduce.admin.reduce.child.java.opts</name>
    <value>$CLUSTER_JAVA_FLAGS</value>
  </property>

  <!-- With so few slots, none goes to a waiting reducer or to a second copy of a task. -->
  <property>
    <name>mapreduce.job.reduce.slowstart.completedmaps</name>
    <value>1.0</value>
  </property>
  <property>
    <name>mapreduce.map.speculative</name>
    <value>false</value>
  </property>
  <property>
    <name>mapreduce.reduce.speculative</name>
    <value>false</value>
  </property>

  <!-- One retry survives a lost task, and a broken job fails early. The only node is never blacklisted. -->
  <property>
    <name>mapreduce.map.maxattempts</name>
    <value>2</value>
  </property>
  <property>
    <name>mapreduce.reduce.maxattempts</name>
    <value>2</value>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.job.node-blacklisting.enable</name>
    <value>false</value>
  </property>

  <!-- A short job spends most of its time waiting for the next poll. -->
  <property>
    <name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name>
    <value>100</value>
  </property>
  <property>
    <name>mapreduce.client.progressmonitor.pollinterval</name>
    <value>100</value>
  </property>
  <property>
    <name>mapreduce.client.completion.pollinterval</name>
    <value>100</value>
  </property>
</configuration>
