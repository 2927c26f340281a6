name: Hadoop

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  image:
    name: Build the image and test on it
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      CLUSTER_ENGINE: docker
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the image and start the cluster
        run: docker/cluster.sh up
      - run: make test-hadoop
      - name: Keep the cluster's logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: hadoop-logs
          path: .hadoop/logs
          include-hidden-files: true
      - name: Stop the cluster
        if: always()
        run: docker/cluster.sh down
