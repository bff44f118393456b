"""Batch jobs on a real Ray cluster of two nodes."""

import threading
import time

import psutil
import pytest

from maskid import Gallery
from maskid.cluster import LOOPBACK_ONLY
from maskid.evaluation.records import RunSettings
from maskid.evaluation.runs import Runs
from maskid.media import samples
from maskid.store import people
from tests.browser import free_port
from tests.helpers import maskid


@pytest.fixture(scope="module")
def cluster(research):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv(LOOPBACK_ONLY, "0")
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8}
        cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        cluster.add_node(**node)
        assert len(cluster.list_all_nodes()) == 2
        yield cluster.address
        ray.shutdown()
        cluster.shutdown()


def kill_a_busy_worker(killed):
    """Among this test's own processes, kill the first that is in the middle of a task."""
    deadline = time.monotonic() + 120
    while not killed and time.monotonic() < deadline:
        for process in psutil.Process().children(recursive=True):
            try:
                if "ray::_work" in " ".join(process.cmdline()):
                    process.kill()
                    return killed.append(process.pid)
            except psutil.Error:
                continue
        time.sleep(0.02)
    return None


def test_enrolling_equals_one_process_even_when_a_worker_is_killed(cluster, research, tmp_path, monkeypatch):
    def enrolled(folder):
        gallery = Gallery(tmp_path / folder)
        outcomes = gallery.enroll_folder(research / "data" / "mfr2")
        return outcomes, list(people.descriptors(gallery.db, gallery.current().describer.space, 0))

    alone, killed = enrolled("alone"), []
    monkeypatch.setenv("MASKID_RAY", cluster)
    threading.Thread(target=kill_a_busy_worker, args=(killed,), daemon=True).start()
    assert enrolled("spread") == alone
    assert killed


def test_evaluating_and_masking_equal_one_process(cluster, research, tmp_path, monkeypatch):
    def figures(folder):
        run = Runs(Gallery(tmp_path / folder)).evaluate(
            research / "data" / "mfr2", RunSettings(protocol="pairs")
        )
        return [run.results["default"].metrics[name] for name in ("accuracy", "auc", "eer")]

    def masked(folder, *options):
        maskid("mask", research / "data" / "faces96" / "9540474", tmp_path / folder, *options)
        return {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}

    assert masked("here") == masked("there", "--ray", cluster) != {}
    alone = figures("alone")
    monkeypatch.setenv("MASKID_RAY", cluster)
    assert figures("spread") == alone


def test_a_missing_cluster_is_reported_at_once():
    done = maskid(
        "enroll", "--name", "A", samples.astronaut(), "--ray", f"127.0.0.1:{free_port()}", check=False
    )
    assert done.returncode == 1 and "no Ray cluster" in done.stderr
