"""A step that is forked from the server behaves as one that is started afresh."""

import os
import subprocess

import psutil
import pytest

from optifeat.data.table import read_table
from optifeat.runner.fork_server import ADDRESS_VARIABLE, CLIENT, serving_steps
from tests.study.harness import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address():
    with serving_steps() as variables:
        yield variables


@pytest.mark.parametrize("is_served", [True, False])
def test_a_step_has_its_callers_folder_streams_and_exit_code(address, study, is_served):
    bad = {"builtin": "iris", "target": "absent"}
    frozen = study.edit(datasets={"good": {"builtin": "iris"}, "bad": bad}).prepare()
    frozen.write(study.folder / "frozen.json")
    variables = os.environ | (address if is_served else {ADDRESS_VARIABLE: "gone"})

    def fetch(name):
        command = [*CLIENT, "--frozen=frozen.json", "fetch", frozen.table_keys[name]]
        return subprocess.run(
            command, cwd=study.folder, env=variables, capture_output=True, text=True
        )

    good, bad = fetch("good"), fetch("bad")
    assert good.returncode == 0 and "150 rows" in good.stdout
    assert len(read_table(study.layout.table(frozen.table_keys["good"])).labels) == 150
    assert bad.returncode == 2 and "error: datasets.bad" in bad.stderr


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_a_step_ends_with_its_caller(address, tmp_path, end):
    os.mkfifo(tmp_path / "never.json")
    client = subprocess.Popen(
        [*CLIENT, "--frozen=never.json", "plan"], cwd=tmp_path, env=os.environ | address
    )

    def steps():
        children = psutil.Process().children(recursive=True)
        found = [one for one in children if one.as_dict(["cwd"])["cwd"] == str(tmp_path)]
        return [one for one in found if one.pid != client.pid]

    wait_for(steps, client)
    with (tmp_path / "never.json").open("w"):  # It opens once the step is reading.
        running = steps()
        getattr(client, end)()
        assert client.wait() and not psutil.wait_procs(running, timeout=60)[1]
