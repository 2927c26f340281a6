#!/usr/bin/env bash
# Runs HDFS, YARN and the job history server in the foreground, and ends when one of them does.
# cluster.sh starts it, in the container or in namespaces of its own: Hadoop 2.7 listens on every
# interface that it can see, and an open YARN port runs anyone's code.
set -euo pipefail
: "${CLUSTER_DIR:?}" "${CLUSTER_JARS:?}" "${CLUSTER_WORKERS:?}" "${JAVA_HOME:?}"

cd "$CLUSTER_DIR"
rm -rf conf logs data/nm-local-dir
mkdir -p logs data
cp -R "$(dirname "$0")/../hadoop-conf" conf
cp "$CLUSTER_JARS/hadoop-streaming.jar" .
# HDFS will not start without folders for its web pages, which the jars do not hold.
mkdir -p conf/webapps/{hdfs,datanode,static}

# A job is a handful of short-lived JVMs, so every flag favours start-up time.
shared_classes="-XX:+UnlockDiagnosticVMOptions -XX:SharedArchiveFile=$CLUSTER_DIR/data/classes.jsa"
export CLUSTER_JAVA_FLAGS="$shared_classes -Xshare:auto -Xverify:none -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
-XX:-UsePerfData -Xms128m -Djava.net.preferIPv4Stack=true -Djava.security.egd=file:/dev/./urandom"
export CLUSTER_CLASSPATH="$CLUSTER_DIR/conf:$CLUSTER_JARS/*"
export LANG=C.UTF-8
# shellcheck disable=SC2086
"$JAVA_HOME/bin/java" $shared_classes -Xshare:dump >logs/classes.log

# 1024 MB for each task, and less than one task's worth for the application masters.
memory_mb=$((CLUSTER_WORKERS * 1024 + 896))

# The daemons and the hadoop command all start Java through this file.
cat >run-class <<END
#!/bin/sh
LC_ALL=$LANG exec "$JAVA_HOME/bin/java" $CLUSTER_JAVA_FLAGS -Xmx1g -cp "$CLUSTER_CLASSPATH" \\
    -Dcluster.dir=$CLUSTER_DIR -Dcluster.memory-mb=$memory_mb "\$@"
END
chmod +x run-class

# Hadoop 2.7 ends a task with "kill -SIGNAL -GROUP", which today's kill program misreads. The shell's own is right.
mkdir -p shims
cat >shims/kill <<'END'
#!/usr/bin/env bash
kill "$1" -- "${@:2}"
END
chmod +x shims/kill
export PATH=$CLUSTER_DIR/shims:$PATH

start() {
    ./run-class "org.apache.hadoop.$1" >"logs/${1##*.}.log" 2>&1 &
}

report_ready() {
    until ./run-class org.apache.hadoop.yarn.client.cli.NodeCLI -list | grep RUNNING; do sleep 0.5; done
    until ./run-class org.apache.hadoop.hdfs.tools.DFSAdmin -safemode get | grep OFF; do sleep 0.5; done
    until (: </dev/tcp/localhost/10020); do sleep 0.2; done # the history server
    touch ready
}

if [[ ! -f data/dfs/name/current/VERSION ]]; then
    ./run-class org.apache.hadoop.hdfs.server.namenode.NameNode -format -force >logs/format.log 2>&1
fi
start hdfs.server.namenode.NameNode
start hdfs.server.datanode.DataNode
start yarn.server.resourcemanager.ResourceManager
start yarn.server.nodemanager.NodeManager
start mapreduce.v2.hs.JobHistoryServer
(report_ready >logs/ready.log 2>&1 &)
wait -n
