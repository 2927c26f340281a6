# Start it with docker/cluster.sh up, which sets the variables.
services:
  hadoop:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        PYTHON_VERSION: ${CLUSTER_PYTHON_VERSION:-3.11}
        USER_ID: ${CLUSTER_UID:-1000}
    init: true
    # An open YARN port runs anyone's code, so there is no network. The hadoop command enters by docker exec.
    network_mode: none
    hostname: localhost
    environment:
      CLUSTER_DIR: ${CLUSTER_DIR:?start the cluster with docker/cluster.sh up}
      CLUSTER_WORKERS: ${CLUSTER_WORKERS:-2}
    # Each folder keeps its path, so that the hadoop command can be given local files.
    volumes:
      - ${CLUSTER_DIR}:${CLUSTER_DIR}
      - ${CLUSTER_SHARE:?start the cluster with docker/cluster.sh up}:${CLUSTER_SHARE}
      - ${CLUSTER_TMP:-/tmp}:${CLUSTER_TMP:-/tmp}
