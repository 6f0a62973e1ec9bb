"""Every source that uses the network, against a server on loopback."""

import gzip
import hashlib
import json
import shutil
import socket
import time
from email.utils import formatdate
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from optifeat.data import limits
from optifeat.data.fetch import fetch_table, suite_members
from optifeat.data.sources import network
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from tests.data import loopback
from tests.data.loopback import answer
from tests.data.samples import assert_is_sample, text, warnings_of

REAL_PAUSES = network.PAUSES_SECONDS
CSV = text().encode()
REQUESTS = {
    "openml description": ("openml", "/api/v1/xml/data/61"),
    "openml file": ("openml", "/data/v1/download/61"),
    "uci description": ("uci", "/api/dataset"),
    "uci file": ("uci", "/static/public/94"),
    "proben1": ("proben1", "/proben1/glass/glass1.dt"),
    "url": ("url", "/files/uci/iris.data"),
}
FAULTS = {
    loopback.bad_gateway: "HTTP 502|error page",
    loopback.well_formed_bad_gateway: "HTTP 502|error page",
    loopback.stall: "silent",
    loopback.stall_in_body: "silent",
    loopback.cut_off: "cut off",
    loopback.hang_up: "unreachable",
}
FAULT_NAMES = ["502", "well-formed 502", "stall", "stall in body", "cut off", "hang up"]
SIZES = {"openml": (150, 4), "uci": (4601, 57), "proben1": (214, 9), "url": (150, 4)}


@pytest.fixture
def entries(real_server):
    return {
        "openml": {"openml": 61},
        "uci": {"uci": 94},
        "proben1": {"proben1": "glass"},
        "url": {"url": f"{real_server.url}/files/uci/iris.data", "target": "column5"},
    }


@pytest.fixture
def mine(server):
    server.files["/t.csv"] = CSV
    return {"url": f"{server.url}/t.csv", "target": "class"}


def stored(cache):
    return {path: path.read_bytes() for path in cache.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("source", SIZES)
def test_a_second_fetch_makes_no_request(fetch, server, entries, said, source):
    first = fetch(**entries[source])
    assert first.features.shape == SIZES[source]
    assert said[0].startswith("Downloading")
    server.requests.clear()
    second = fetch(**entries[source])
    assert (second.digest, second.origin) == (first.digest, first.origin)
    assert not server.requests


@pytest.mark.slow
@pytest.mark.parametrize("entry", [{"openml": 2}, {"openml": 46}, {"proben1": "heartc"}], ids=str)
def test_server_and_mirror_give_one_table(fetch, real_server, real_data, entry):
    mirrored = fetch(real_data, **entry)
    downloaded = fetch(**entry, sha256=mirrored.origin["sha256"])
    assert real_server.requests
    assert (downloaded.digest, downloaded.origin) == (mirrored.digest, mirrored.origin)


def test_uci_gives_the_values_and_credit(fetch, real_server, real_data):
    table = fetch(uci=94)
    np.testing.assert_array_equal(table.features, fetch(real_data, openml=44).features)
    assert "Mark Hopkins" in table.origin["credit"]


@pytest.mark.parametrize("fault", FAULTS, ids=FAULT_NAMES)
@pytest.mark.parametrize("kind", REQUESTS)
def test_a_lasting_fault_ends_after_three_attempts_and_leaves_the_cache_alone(
    fetch, server, entries, mine, cache, monkeypatch, kind, fault
):
    fetch(**mine)
    before = stored(cache)
    source, path = REQUESTS[kind]
    server.fail(path, *[fault] * 9)
    if FAULTS[fault] == "silent":
        monkeypatch.setattr(network, "SILENCE_SECONDS", 0.25)
    with pytest.raises(InputError, match=f"in 3 attempts: .*({FAULTS[fault]})"):
        fetch(**entries[source])
    assert sum(request.startswith(path) for request in server.requests) == 3
    assert stored(cache) == before


@pytest.mark.parametrize("kind", REQUESTS)
def test_a_passing_fault_is_overcome(fetch, server, entries, said, kind):
    source, path = REQUESTS[kind]
    server.fail(path, loopback.bad_gateway, loopback.cut_off)
    assert fetch(**entries[source]).features.shape == SIZES[source]
    assert sum("trying again" in line for line in said) == 2


@pytest.mark.parametrize("kind", REQUESTS)
def test_a_web_page_is_never_stored(fetch, server, entries, cache, kind):
    source, path = REQUESTS[kind]
    server.fail(path, *[loopback.web_page] * 3)
    with pytest.raises(InputError, match=r"web page|error page"):
        fetch(**entries[source])
    assert not stored(cache)


@pytest.mark.parametrize(
    "reply",
    [gzip.compress(loopback.PAGE), b'{"error": "quota"}', b"Try again later", CSV[:-10]],
    ids=["packed page", "json", "sentence", "cut off with a fitting length"],
)
def test_nor_is_anything_else_that_is_not_a_table(fetch, server, mine, cache, reply):
    server.fail("/t.csv", answer(200, reply))
    with pytest.raises(InputError):
        fetch(**mine)
    assert not stored(cache)
    assert_is_sample(fetch(**mine))


@pytest.mark.slow
@pytest.mark.parametrize("part", ["files", "records"])
@pytest.mark.parametrize("source", SIZES)
def test_damage_in_the_cache_is_noticed(fetch, server, entries, cache, source, part):
    first = fetch(**entries[source])
    intact = stored(cache / "files")
    for path, content in stored(cache / part).items():
        path.write_bytes(content.replace(b"1", b"2"))
    assert fetch(**entries[source]).digest == first.digest
    assert stored(cache / "files") == intact


@pytest.mark.parametrize("source", SIZES)
def test_an_unreachable_server(fetch, monkeypatch, source):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv(f"OPTIFEAT_{source.upper()}_SERVER", address)
        with pytest.raises(InputError, match=r"127\.0\.0\.1.*unreachable.*`mirrors`"):
            fetch(**{source: {"proben1": "card", "url": address}.get(source, 61)})


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"openml": 999999}, "999999 does not exist"),
        ({"openml": loopback.PRIVATE_ID}, "is private"),
        ({"openml": loopback.DEACTIVATED_ID}, r"\(glass2\) is deactivated"),
        ({"uci": 999999}, "999999 does not exist"),
        ({"uci": 573}, r"\(South German Credit\) is not offered as one table"),
    ],
    ids=str,
)
def test_a_refused_id_is_not_retried(fetch, real_server, cache, entry, message):
    with pytest.raises(InputError, match=message):
        fetch(**entry)
    assert len(real_server.requests) == 1
    assert not stored(cache)


def describe_on_uci(server, content, variables, **fields):
    data = {"name": "n", "data_url": f"{server.url}/d", "variables": variables, **fields}
    server.files["/api/dataset?id=5"] = json.dumps({"status": 200, "data": data}).encode()
    server.files["/d"] = content


@pytest.mark.parametrize(
    ("description", "remarks", "are_codes"),
    [
        ("1 \u2013 single 2 \u2013 married 3 \u2013 other", None, True),
        ("Status: 1=single; 2=married; 3=other", None, True),
        (None, "X1: Amount\nb: Status (1 = single; 2 = married; 3 = other).", True),
        ("1 = low to 3 = high", None, False),
        ("Number of visits, 1-3", None, False),
        (None, None, False),
    ],
)
def test_ucis_integers_are_categories_where_it_explains_each(
    fetch, server, description, remarks, are_codes
):
    variables = [
        {"name": "b", "role": "Feature", "type": "Integer", "description": description},
        {"name": "class", "role": "Target", "type": "Categorical"},
    ]
    content = b"b,class\n1,x\n2,y\n3,x\nNaN,y\n"
    describe_on_uci(server, content, variables, additional_info={"variable_info": remarks})
    assert fetch(uci=5).features["b"][:3].tolist() == (["1", "2", "3"] if are_codes else [1, 2, 3])


@pytest.mark.parametrize(
    "fault", [answer(429), answer(200, b'{"status": 429}')], ids=["HTTP", "body"]
)
def test_ucis_429_is_no_absent_set(fetch, real_server, fault):
    real_server.fail("/api", *[fault] * 4)
    with pytest.raises(network.UnreachableError, match="429"):
        fetch(uci=94)
    assert len(fetch(uci=94).labels) == 4601


def test_uci_roles_and_types(fetch, server):
    roles = {"id": "ID", "code": "Feature", "size": "Feature", "class": "Target", "too": "Target"}
    variables = [
        {"name": name, "role": role, "type": "Categorical" if name == "code" else "Integer"}
        for name, role in roles.items()
    ]
    content = b"id,code,size,class,too\n1,7,3,x,1\n2,8,4,y,0\n"
    describe_on_uci(server, content, variables, num_instances=3)
    with pytest.raises(InputError, match="names class, too"):
        fetch(uci=5)
    table = fetch(uci=5, target="class")
    assert table.features.to_dict("list") == {"code": ["7", "8"], "size": [3, 4]}
    assert "UCI's description gives 3 rows, its file 2." in table.notes


def test_a_checksum_mismatch_keeps_the_cached_file(fetch, server, mine, cache):
    fetch(**mine)
    before = stored(cache)
    server.files["/t.csv"] = CSV + b"1,2,red,no\n"
    with pytest.raises(InputError, match="Checksum mismatch"):
        fetch(**mine, sha256="0" * 64)
    assert stored(cache) == before
    assert_is_sample(fetch(**mine, sha256=hashlib.sha256(CSV).hexdigest()))


def test_a_changed_file_is_noticed(fetch, server, mine, cache):
    fetch(**mine)
    next((cache / "files").iterdir()).unlink()
    server.files["/t.csv"] = CSV + b"1,2,red,no\n"
    assert "has changed since it was first downloaded" in warnings_of(fetch(**mine))[0]


def test_redirects_compression_and_progress(fetch, server, mine, said, monkeypatch):
    monkeypatch.setattr(network, "REPORT_EVERY_SECONDS", 0)
    server.fail("/old", answer(302, Location="/t.csv"))
    server.fail("/t.csv", answer(200, gzip.compress(CSV), Content_Encoding="gzip"))
    assert_is_sample(fetch(url=f"{server.url}/old", target="class"))
    assert said[-1] == "Downloaded 0.0 MB"


def test_a_missing_file_is_not_retried(fetch, server):
    with pytest.raises(InputError, match="answered HTTP 404"):
        fetch(url=f"{server.url}/absent.csv")
    assert len(server.requests) == 1


def test_a_download_has_the_size_limit(fetch, mine, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="the limit for a data set"):
        fetch(**mine)


def test_a_token_in_the_address_is_never_shown_or_stored(fetch, server, said, cache):
    server.files["/t.csv?token=secret"] = CSV
    table = fetch(url=f"{server.url}/t.csv?token=secret", target="class")
    assert "secret" not in str([said, table.origin, table.notes, stored(cache)])


def test_a_user_with_no_home_folder(fetch, mine, said, monkeypatch, tmp_path):
    monkeypatch.setenv("OPTIFEAT_CACHE", "~no-such-user/cache")
    monkeypatch.chdir(tmp_path)
    assert_is_sample(fetch(**mine))
    assert "The cache cannot be written" in said[-1]
    assert not list(tmp_path.iterdir())


def test_the_cache_of_the_first_release_needs_no_download(cache, monkeypatch):
    """Release 0.1.0 wrote this cache while a test server listened at this address."""
    address = "http://127.0.0.1:36441"
    shutil.copytree(Path(__file__).with_name("stored") / "cache-0.1.0", cache)
    before = stored(cache)
    monkeypatch.setenv("OPTIFEAT_OPENML_SERVER", address)
    monkeypatch.setenv("OPTIFEAT_UCI_SERVER", address)
    monkeypatch.setattr(network, "retry", lambda _, what, __: pytest.fail(f"Asked for {what}"))
    for entry in ({"openml": 5}, {"uci": 5}, {"url": f"{address}/t.csv", "target": "class"}):
        table = fetch_table(DataSpec(**entry), [], print)
        assert table.features.to_dict("list") == {"size": [5, 6.5]}
        assert table.labels.tolist() == ["x", "y"]
        assert table.digest == "822a38b37cb41c407f6d7b170cf3545df49678a56cee837eccb650026f985e54"
        assert ("A. Maker" in table.origin["credit"]) == ("url" not in entry)
    assert suite_members(7, []) == [5, 61]
    assert stored(cache) == before


@pytest.fixture
def pauses(server, monkeypatch):
    """The real pauses are taken note of, and not waited for."""
    taken = []
    monkeypatch.setattr(network, "PAUSES_SECONDS", REAL_PAUSES)
    monkeypatch.setattr(network, "time", Mock(sleep=taken.append, monotonic=time.monotonic))
    return taken


def test_an_outage_is_waited_out_for_minutes(fetch, server, mine, pauses):
    server.fail("/t.csv", *[loopback.bad_gateway] * 6)
    assert_is_sample(fetch(**mine))
    assert pauses == sorted(pauses) and sum(pauses) > 300


def test_a_server_is_left_alone_for_as_long_as_it_asks(fetch, server, mine, pauses):
    asked = "77", formatdate(time.time() + 600, usegmt=True), "soon", "7200"
    server.fail("/t.csv", *(answer(429, Retry_After=one) for one in asked))
    with pytest.raises(InputError, match=r"4 attempts.*429.*alone for 120 minutes"):
        fetch(**mine)
    assert pauses == [77, pytest.approx(600, abs=100), REAL_PAUSES[2]]


def test_a_host_with_no_network_is_told_soon(fetch, pauses):
    with socket.socket() as deaf, pytest.raises(InputError, match="3 attempts"):
        deaf.bind(("127.0.0.1", 0))
        fetch(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/t.csv")
    assert sum(pauses) < 15


@pytest.mark.parametrize("kind", [name for name in REQUESTS if name != "url"])
def test_a_services_web_page_is_a_passing_fault(fetch, server, entries, kind):
    source, path = REQUESTS[kind]
    server.fail(path, *[loopback.web_page] * 2)
    assert fetch(**entries[source]).features.shape == SIZES[source]
