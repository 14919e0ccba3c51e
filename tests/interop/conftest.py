"""What every interop test needs: the binary, a home of its own, and the shared material."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test whose peer or recording is missing")


def fail_if_skipped(config, report):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"--no-skips is set, and this was skipped: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return fail_if_skipped(item.config, (yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return fail_if_skipped(collector.config, (yield))


class Workbench:
    """Runs ingestlab in a scratch folder with a fresh home."""

    def __init__(self, folder):
        self.binary = Path(os.environ["INGESTLAB"]).resolve()
        self.folder = folder
        self.home = folder / "home"
        self.hdfs = self.home / "hdfs"
        self.env = {
            **os.environ,
            "INGESTLAB_HOME": str(self.home),
            "PATH": f"{self.binary.parent}{os.pathsep}{os.environ['PATH']}",
            "TZ": "UTC",
        }

    def attempt(self, *args, **options):
        options = {"env": self.env, "cwd": self.folder, "timeout": 300, "text": True, **options}
        return subprocess.run([self.binary, *map(str, args)], capture_output=True, check=False, **options)

    def __call__(self, *args, **options):
        """Standard output of a command that must succeed."""
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture
def ingestlab(tmp_path):
    return Workbench(tmp_path)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the shared material is not beside this checkout")
    return folder
