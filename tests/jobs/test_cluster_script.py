"""What docker/cluster.sh asks of Docker, which is a stand-in here."""

import os
import subprocess

import pytest

from tests.helpers import ROOT

DOCKER = """#!/bin/sh
case "$1 $2" in
    "compose version") exit $LACKS_COMPOSE ;;
    "compose up") echo "$CLUSTER_TMP $CLUSTER_SHARE" >"$CLUSTER_DIR/mounts"; touch "$CLUSTER_DIR/ready" ;;
    inspect*) echo true ;;
esac
"""


@pytest.fixture
def up(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    for name, script in (("docker", DOCKER), ("unshare", "#!/bin/sh\nexit 1\n")):
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o700)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CLUSTER_DIR": str(tmp_path / "cluster")}
    environment |= dict.fromkeys(["TMPDIR", "CLUSTER_SHARE"], f"{tmp_path}/link/")
    command = [ROOT / "docker/cluster.sh", "up"]
    return lambda **more: subprocess.run(command, env=environment | more, capture_output=True, text=True)


def test_folders_are_mounted_at_their_real_paths(up, tmp_path):
    assert up(LACKS_COMPOSE="0").returncode == 0
    assert (tmp_path / "cluster/mounts").read_text().split() == [str(tmp_path / "real")] * 2


def test_docker_without_compose_is_not_chosen(up):
    assert "cannot create a network namespace" in up(LACKS_COMPOSE="1").stderr
    assert "Docker has no Compose" in up(LACKS_COMPOSE="1", CLUSTER_ENGINE="docker").stderr
