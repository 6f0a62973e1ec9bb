import pytest
import requests

from optifeat.data.fetch import fetch_table
from optifeat.data.sources import network, openml_client
from optifeat.data.spec import DataSpec
from tests.data.loopback import Loopback
from tests.data.samples import read_new_rows


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPTIFEAT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path / "openml-cache"))
    return tmp_path / "cache"


@pytest.fixture
def no_child(monkeypatch):
    """Run the openml package in this process, where its slow import is paid once."""
    monkeypatch.setattr(openml_client, "_in_child", openml_client.answer)
    monkeypatch.setattr(requests.Session, "get", requests.Session.get)
    monkeypatch.setenv("OPENML_SKIP_PARQUET", "false")


@pytest.fixture
def server(monkeypatch, no_child):
    """A server with no files yet, standing in for every real one. Retries do not pause."""
    monkeypatch.setattr(network, "PAUSES_SECONDS", (0, 0))
    with Loopback() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def real_server(server, real_data):
    server.mirror = real_data
    return server


@pytest.fixture
def said():
    return []


@pytest.fixture
def fetch(server, said):
    return lambda *mirrors, **entry: fetch_table(DataSpec(**entry), mirrors, said.append)


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read a file's text or bytes as a study's `path` entry would."""

    def read_content(content, target="class", **settings):
        return fetch_table(DataSpec(path=save(content), target=target, **settings), [], print)

    return read_content


@pytest.fixture
def new_rows(save, said):
    def read_like(training, content, **settings):
        spec = DataSpec(path=save(training, "training"), **settings)
        return read_new_rows(save(content, "new"), spec, fetch_table(spec, [], print), said.append)

    return read_like
