# A one-node Hadoop for tests. Start it with docker/cluster.sh up, which sets the arguments.
ARG PYTHON_VERSION=3.11

FROM maven:3.9-eclipse-temurin-8 AS jars
COPY docker/pom.xml /build/pom.xml
RUN mvn --batch-mode --quiet --file /build/pom.xml dependency:copy-dependencies -DoutputDirectory=/build/jars

FROM eclipse-temurin:8-jre-jammy AS java

# Tasks get this Python and no libraries: a job has to ship its own.
FROM python:${PYTHON_VERSION}-slim-bookworm
COPY --from=java /opt/java/openjdk /opt/java
COPY --from=jars /build/jars /opt/cluster/jars
COPY hadoop-conf /opt/cluster/hadoop-conf
COPY docker/daemons.sh /opt/cluster/docker/daemons.sh

# The caller's user id, so that files in the shared folders belong to the caller.
ARG USER_ID=1000
RUN useradd --no-log-init --non-unique --uid "$USER_ID" hadoop \
    && install --directory --owner hadoop /var/lib/cluster \
    && chmod -R a+rX /opt/cluster
USER $USER_ID
ENV JAVA_HOME=/opt/java CLUSTER_JARS=/opt/cluster/jars CLUSTER_DIR=/var/lib/cluster CLUSTER_WORKERS=2
CMD ["bash", "/opt/cluster/docker/daemons.sh"]
