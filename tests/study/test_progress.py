import io
import subprocess
import sys

from optifeat.runner import progress
from optifeat.runner.progress import RunMonitor


def test_snakemake_tells_its_progress_through_the_plug_in(tmp_path, monkeypatch, capfd):
    (tmp_path / "Snakefile").write_text(
        "rule all:\n    input: 'a', 'b'\nrule one:\n    output: touch('{name}')\n"
    )
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", -1)

    def follow():
        command = [sys.executable, "-m", "snakemake", "--cores=1", "--logger=optifeat"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        monitor = RunMonitor(log := io.StringIO())
        monitor.follow(done.stderr.splitlines(keepends=True))
        assert "Building DAG" in log.getvalue() and "optifeat progress" not in log.getvalue()
        return monitor.up_to_date, capfd.readouterr().err.splitlines()

    assert follow() == (False, [f"optifeat: {n} of 3 jobs done" for n in (1, 2, 3)])
    assert follow() == (True, [])


def test_a_message_written_amid_a_line_of_snakemakes_is_shown(capfd):
    monitor = RunMonitor(io.StringIO())
    glued = "Select jobs to execute...optifeat: error: no such column\n"
    monitor.follow([glued, "\n", "optifeat: error: no such column\n", "Done.optifeat: Read it.\n"])
    assert list(monitor.errors.values()) == ["no such column"]
    shown = capfd.readouterr().err.splitlines()
    assert shown == ["optifeat: error: no such column", "optifeat: Read it."]
