"""OpenML through its own package, which only ever meets a server on loopback."""

import shutil

import numpy as np
import pytest

from optifeat.data import limits
from optifeat.data.fetch import suite_members
from optifeat.data.raw import TEST
from optifeat.data.sources import cache as our_cache
from optifeat.data.sources import openml_client
from optifeat.data.sources.network import UnreachableError
from optifeat.errors import InputError
from tests.data import loopback
from tests.data.loopback import answer, openml_description, openml_error

ARFF = b"@relation r\n@attribute class {x,y}\n@attribute id real\n@attribute a real\n@data\n"
ARFF += b"x,1,5\ny,2,6\n"
FOLDS = [np.random.default_rng(seed).permutation(150) % 5 for seed in (0, 1)]
IN_CHILD = openml_client._in_child


@pytest.fixture
def offer(server):
    def describe(content=ARFF, **fields):
        fields = {"default_target_attribute": "class", "url": f"{server.url}/f.arff"} | fields
        given = {key: value for key, value in fields.items() if value}
        server.files["/f.arff"] = content
        server.files["/api/v1/xml/data/5"] = openml_description(content, id=5, name="mine", **given)

    return describe


@pytest.fixture
def child(server, monkeypatch):
    monkeypatch.setattr(openml_client, "_in_child", IN_CHILD)


@pytest.mark.slow
def test_the_child_needs_no_home_and_leaves_nothing(
    fetch, offer, child, save, tmp_path, monkeypatch
):
    offer()
    # Nothing can be made below a file, which unlike permissions also stops root.
    monkeypatch.setenv("HOME", str(save("", "file") / "home"))
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "OPENML_CACHE_DIR", "OPTIFEAT_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(openml_client.tempfile, "tempdir", str(tmp_path))
    assert fetch(openml=5).labels.tolist() == ["x", "y"]
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.slow
def test_the_child_has_a_deadline(server, child, monkeypatch, said):
    monkeypatch.setattr(openml_client, "DEADLINE_SECONDS", 1)
    server.fail("/api", loopback.stall)
    with pytest.raises(openml_client.TransientError, match="no answer in time"):
        openml_client.ask("data", 5, said.append)


def test_the_users_server_and_key_are_used(fetch, server, offer, save, monkeypatch, said, cache):
    offer()
    save(f"server = {server.url}/api/v1/xml\napikey = secret\n", "config/openml/config")
    monkeypatch.delenv("OPTIFEAT_OPENML_SERVER")
    assert openml_client.users_settings()["server"] == server.url
    table = fetch(openml=5)
    assert server.requests[0] == "/api/v1/xml/data/5?api_key=secret"
    kept = [path.read_bytes() for path in cache.rglob("*.json")]
    assert "secret" not in str([said, table.origin, table.notes, kept])


def test_the_key_goes_to_no_other_server(fetch, server, offer, save):
    offer()
    save("server = http://127.0.0.1:1/api/v1/xml\napikey = secret\n", "config/openml/config")
    fetch(openml=5)
    assert "secret" not in str(server.requests)


@pytest.mark.parametrize("is_sound", [True, False])
def test_the_users_own_cache_is_read_but_never_written(fetch, server, offer, save, is_sound):
    offer()
    folder = f"openml-cache/1:{server.server_port}/0/0/127/datasets/5"
    save(server.files["/api/v1/xml/data/5"], f"{folder}/description.xml")
    file = save(content := ARFF if is_sound else ARFF[:-6], f"{folder}/dataset.arff")
    assert len(fetch(openml=5).labels) == 2
    assert bool(server.requests) != is_sound
    assert file.read_bytes() == content and len(list(file.parent.iterdir())) == 2


@pytest.mark.parametrize("status", [200, 412])
@pytest.mark.parametrize("route", ["/api", "/f.arff"])
def test_a_database_error_is_retried_and_never_leads_to_parquet(
    fetch, server, offer, status, route
):
    offer(parquet_url=f"{server.url}/f.pq")
    server.fail(route, answer(status, openml_error(107, "Database connection error")))
    assert len(fetch(openml=5).labels) == 2
    assert server.requests.count("/f.arff") == 1 + (route == "/f.arff")
    assert not [path for path in server.requests if "pq" in path]


def test_a_file_must_match_its_description(fetch, server, offer, cache):
    offer()
    server.files["/f.arff"] = ARFF + b"x,3,7\n"
    with pytest.raises(UnreachableError, match="checksum is not the one"):
        fetch(openml=5)
    assert not cache.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_file_need_not_be_ascii(fetch, offer, encoding):
    offer(ARFF.decode().replace("x", "é").encode(encoding))
    assert fetch(openml=5).labels.tolist() == ["é", "y"]


def test_a_file_has_the_size_limit(fetch, offer, monkeypatch):
    offer(ARFF + b"x,1,5\n" * 999)
    monkeypatch.setattr(limits, "MAX_BYTES", 2000)
    with pytest.raises(InputError, match="the limit for a data set"):
        fetch(openml=5)


def test_a_set_in_preparation_is_named(fetch, server, offer):
    offer(status="in_preparation")
    with pytest.raises(InputError, match=r"\(mine\) is still in preparation"):
        fetch(openml=5)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("written", "described"),
    [
        ("id", "id"),
        ("id", "ID"),
        ("id", '"id", "gone"'),
        (r"'donor\'s mark'", "donor's mark"),
        (r"'donor\'s mark'", r"donor\'s mark"),
        ("'one,two'", "one,two"),
    ],
)
@pytest.mark.parametrize("key", ["ignore_attribute", "row_id_attribute"])
def test_what_the_description_ignores_is_left_out(fetch, offer, written, described, key):
    offer(ARFF.replace(b" id ", f" {written} ".encode()), **{key: described})
    assert list(fetch(openml=5).features) == ["a"]


def test_an_ignored_column_that_is_not_found_stops_the_run(fetch, offer):
    offer(ARFF.replace(b" id ", b" donor_mark "), ignore_attribute="donors-mark")
    with pytest.raises(InputError, match=r"'donor_mark' is meant.*`drop`.*`use`"):
        fetch(openml=5)
    assert list(fetch(openml=5, drop=["donor_mark"]).features) == ["a"]


@pytest.mark.parametrize("targets", [None, "class,id"])
def test_a_set_without_one_target(fetch, offer, targets):
    offer(default_target_attribute=targets)
    with pytest.raises(InputError, match="with `target`"):
        fetch(openml=5)
    assert ("id" in fetch(openml=5, target="class").features) == (not targets)


def test_a_task_gives_its_target_and_splits_and_is_fetched_once(fetch, real_server):
    task = real_server.offer_task(31, "housing", [np.arange(1000) % 2])
    first = fetch(openml_task=task)
    real_server.requests.clear()
    assert {*first.labels} == {"own", "rent", "for free"} and "class" in first.features
    assert (first.given_splits[1] == TEST).tolist() == [False, True] * 500
    assert fetch(openml_task=task).digest == first.digest and not real_server.requests


def test_a_regression_task_predicts_a_number_however_few_its_values(fetch, real_server):
    task = real_server.offer_task(31, "existing_credits", [np.arange(1000) % 2], kind=2)
    assert {*fetch(openml_task=task).labels.tolist()} == {1.0, 2.0, 3.0, 4.0}


@pytest.mark.parametrize(
    ("folds", "kind", "message"),
    [
        (FOLDS, 3, "neither for classification"),
        (FOLDS, 7, "neither for classification"),
        ([np.arange(151) % 2], 1, "beyond its data"),
    ],
)
def test_a_task_that_cannot_be_run_is_refused(fetch, real_server, folds, kind, message):
    with pytest.raises(InputError, match=message):
        fetch(openml_task=real_server.offer_task(61, "class", folds, kind))
    with pytest.raises(InputError, match="task 5 does not exist"):
        fetch(openml_task=5)


def first_lines(count):
    return lambda request, right: request.send(200, b"".join(right.splitlines(True)[:count]))


@pytest.mark.parametrize(
    "fault",
    [
        first_lines(6 + 3 * 150),
        first_lines(6 + 5 * 150),
        first_lines(-20),
        answer(404),
        answer(412, b"failed to perform action generate_folds"),
    ],
    ids=["three folds of five", "one repeat of two", "cut off", "404", "412"],
)
def test_splits_that_are_not_those_declared_are_asked_for_again(fetch, real_server, fault):
    task = real_server.offer_task(61, "class", FOLDS)
    real_server.fail("/api_splits", *[fault] * 4)
    with pytest.raises(UnreachableError):
        fetch(openml_task=task)
    tested = fetch(openml_task=task).given_splits == TEST
    np.testing.assert_array_equal(tested, [own == fold for own in FOLDS for fold in range(5)])


def test_too_few_folds_that_a_release_cached_are_fetched_again(fetch, real_server, cache):
    task = real_server.offer_task(61, "class", FOLDS[:1])
    path = f"/api_splits/get/{task}/Task_{task}_splits.arff"
    short = b"".join(real_server.files[path].splitlines(True)[: 6 + 3 * 150])
    record = {"data_id": 61, "target": "class", "splits_url": real_server.url + path}
    for content, n_requests in ((real_server.files[path], 0), (short, 1)):
        shutil.rmtree(cache, ignore_errors=True)
        our_cache.keep(record["splits_url"], content, None, lambda content: None, print)
        our_cache.store_record(f"{real_server.url} task {task}", record, print)
        assert len(fetch(openml_task=task).given_splits) == 5
        assert real_server.requests.count(path) == n_requests


def test_a_suite_is_asked_for_once(server):
    server.suites[99] = [61, 40]
    assert suite_members(99, []) == [61, 40]
    server.suites[99] = [3]
    assert suite_members(99, []) == [61, 40]
    assert len(server.requests) == 1


def test_a_mirrored_suite_needs_no_request(server, save, tmp_path):
    save("\ufeff61\r\n40\r\n", "openml/suite_99.txt")
    assert suite_members(99, [tmp_path / "absent", tmp_path]) == [61, 40]
    save("iris", "openml/suite_99.txt")
    with pytest.raises(InputError, match="must list OpenML data ids"):
        suite_members(99, [tmp_path])
    assert not server.requests


def test_a_suite_that_cannot_be_had(server, cache):
    with pytest.raises(InputError, match="suite 99 does not exist"):
        suite_members(99, [])
    server.fail("/api", *[loopback.bad_gateway] * 3)
    with pytest.raises(InputError, match=r"openml/suite_99\.txt"):
        suite_members(99, [])
    assert not cache.exists()


def test_a_collection_of_runs_is_no_suite(server):
    server.suites[99] = [61]
    reply = server.reply_to("/api/v1/xml/study/99")[1]
    server.files["/api/v1/xml/study/99"] = reply.replace(b">task<", b">run<")
    with pytest.raises(InputError, match="not a benchmark suite"):
        suite_members(99, [])
    assert len(server.requests) == 1
