"""A step that is forked from the server behaves as one that is started afresh."""

import json
import os
import subprocess
import sys

import psutil
import pytest

from optifeat.data.table import read_table
from optifeat.runner import step_client
from optifeat.runner.step_server import serving_steps
from tests.study.harness import wait_for

CLIENT = [sys.executable, "-P", step_client.__file__]


@pytest.fixture(scope="module")
def address():
    with serving_steps() as variables:
        yield variables


def fetching(**settings):
    source = {"name": "t", "settings": settings, "mirrors": [], "is_in_suite": False}
    return [*CLIENT, "fetch", f"--source={json.dumps(source)}", "--output=t.parquet"]


@pytest.mark.parametrize("is_served", [True, False])
def test_a_step_has_its_callers_folder_streams_and_exit_code(address, tmp_path, is_served):
    variables = os.environ | (address if is_served else {step_client.ADDRESS_VARIABLE: "gone"})
    how = {"cwd": tmp_path, "env": variables, "capture_output": True, "text": True}
    good = subprocess.run(fetching(builtin="iris"), check=True, **how)
    assert "150 rows" in good.stdout and len(read_table(tmp_path / "t.parquet").labels) == 150
    bad = subprocess.run(fetching(builtin="iris", target="absent"), **how)
    assert bad.returncode == 2 and "error: datasets.t" in bad.stderr


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_a_step_ends_with_its_caller(address, tmp_path, end):
    os.mkfifo(tmp_path / "never.csv")
    client = subprocess.Popen(fetching(path="never.csv"), cwd=tmp_path, env=os.environ | address)

    def steps():
        children = psutil.Process().children(recursive=True)
        found = [one for one in children if one.as_dict(["cwd"])["cwd"] == str(tmp_path)]
        return [one for one in found if one.pid != client.pid]

    wait_for(steps, client)
    with (tmp_path / "never.csv").open("w"):  # It opens once the step is reading.
        running = steps()
        getattr(client, end)()
        assert client.wait() and not psutil.wait_procs(running, timeout=60)[1]
