"""A data set of the UCI Machine Learning Repository, by its id."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

from optifeat.data.content import checksum, read_file, verify
from optifeat.data.formats.detect import read_any
from optifeat.data.raw import BLANKS, NA_WORDS, RawTable, Remarks
from optifeat.data.sources import cache, network
from optifeat.data.sources.catalogue import CREATORS, UCI_CREDIT, UCI_ORIGINALS, UNFIT, UciOriginal
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.data.sources.network import Progress, TransientError
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

# As in "1 = single", "2 - married" and "3: other".
_CODE = re.compile(r"(?<![\w.-])(-?\d+)\s*(?:=\s*[\w<>]|[-\u2013\u2014:]\s*[^\W\d])")
_LEAST_EXPLAINED = 0.9  # of the rows; a scale whose ends alone are explained stays a number


class _Description(TypedDict):
    name: str
    url: str
    creators: str
    rows: int | None
    targets: list[str]
    ignored: list[str]
    nominal: list[str]
    codes: NotRequired[dict[str, list[str]]]  # those that it explains, for each Integer column


def load(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    uci_id = int(spec.uci or 0)
    if path := next(in_mirrors(mirrors, f"uci/{uci_id}_*.csv"), None):
        content = read_file(path)
        raw = read_any(content, path.name, spec.model_copy(update={"header": True}))
        name = path.stem.partition("_")[2]
        raw.origin = _origin(uci_id, name, verify(content, spec.sha256, path), creators="")
        return raw
    if original := UCI_ORIGINALS.get(uci_id):
        for path in in_mirrors(mirrors, f"uci/{original.files[0]}"):
            if all(path.with_name(file).is_file() for file in original.files):
                return _from_original(uci_id, original, path.parent, spec)
    return _from_server(uci_id, spec, progress)


def _from_original(uci_id: int, original: UciOriginal, folder: Path, spec: DataSpec) -> RawTable:
    where = str(folder / " + ".join(original.files))
    content = b"\n".join(read_file(folder / file) for file in original.files)
    sha256 = verify(content, spec.sha256, where)
    raw = read_any(content, where, spec.model_copy(update={"header": False}))
    if len(raw.columns) != len(original.columns):
        raise InputError(
            f"{where} has {len(raw.columns)} columns, and UCI's file has {len(original.columns)}. "
            "Replace it with UCI's."
        )
    raw = raw.renamed(dict(zip(raw.columns, original.columns, strict=True)))
    raw.default_target = original.target
    raw.rule_out(original.ignored, UNFIT)
    raw.notes = Remarks()
    raw.notes.add("Read from UCI's original files in a mirror. The server's CSV may differ.")
    raw.origin = _origin(uci_id, original.name, sha256, creators="")
    _declare_nominal(raw, original.nominal)
    return raw


def _from_server(uci_id: int, spec: DataSpec, progress: Progress) -> RawTable:
    key = f"{network.server('UCI')} uci {uci_id}"
    stored = cache.load_record(key)
    about = stored or _describe(uci_id, progress)

    def read(content: bytes) -> RawTable:
        raw = read_any(content, f"UCI {uci_id}", spec.model_copy(update={"header": True}))
        raw.origin = _origin(uci_id, about["name"], checksum(content), about["creators"])
        return raw

    raw = cache.download(about["url"], spec.sha256, read, progress)
    if stored is None:
        cache.store_record(key, about, progress)
    if about["rows"] not in (None, len(raw)):
        raw.notes.add(f"UCI's description gives {about['rows']} rows, its file {len(raw)}.")
    if len(about["targets"]) == 1:
        raw.default_target = about["targets"][0]
    elif about["targets"] and spec.target is None:
        raise InputError(
            f"UCI {uci_id} has no single column to predict: its description names "
            f"{', '.join(about['targets'])}. Choose one with `target`."
        )
    raw.rule_out(about["ignored"] + about["targets"], UNFIT)
    if original := UCI_ORIGINALS.get(uci_id):
        raw.rule_out(original.ignored, UNFIT)
    coded = [name for name, codes in about.get("codes", {}).items() if _explain(codes, raw, name)]
    _declare_nominal(raw, about["nominal"] + coded)
    return raw


def _describe(uci_id: int, progress: Progress) -> _Description:
    what, server = f"UCI data set {uci_id}", network.server("UCI")

    def attempt() -> _Description:
        try:
            return _read_description(
                network.get(f"{server}/api/dataset?id={uci_id}", progress), what
            )
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise TransientError(network.BROKEN_REPLY) from error

    return network.retry(attempt, f"{what} from {network.public_url(server)}", progress)


def _read_description(content: bytes, what: str) -> _Description:
    reply = json.loads(content)
    # UCI reports failure in the body of a successful reply.
    if network.is_passing(reply["status"]):
        raise TransientError(f"the server reported error {reply['status']}")
    if reply["status"] != 200:
        problem = "does not exist" if reply["status"] == 404 else f"was refused ({reply['status']})"
        raise InputError(f"{what} {problem}. Check the id at https://archive.ics.uci.edu.")
    data = reply["data"]
    if not data["data_url"]:
        raise InputError(
            f"{what} ({data['name']}) is not offered as one table. Download its file from "
            f"{data['repository_url']} and use `path`."
        )

    def having(key: str, *values: str) -> list[str]:
        return [" ".join(one["name"].split()) for one in data["variables"] if one[key] in values]

    def codes_of(variable: dict[str, str]) -> list[str]:
        remarks = (data.get("additional_info") or {}).get("variable_info") or ""
        line = re.search(rf"(?m)^\W*{re.escape(variable['name'])} ?:(.*)", remarks)
        return _CODE.findall(f"{variable.get('description') or ''} {line[1] if line else ''}")

    whole = (one for one in data["variables"] if one["type"] == "Integer")
    return _Description(
        name=data["name"],
        url=data["data_url"],
        creators=", ".join(data.get("creators") or []),
        rows=data.get("num_instances"),
        targets=having("role", "Target"),
        ignored=having("role", "ID", "Other"),
        nominal=having("type", "Categorical"),
        codes={" ".join(one["name"].split()): codes_of(one) for one in whole},
    )


def _explain(codes: list[str], raw: RawTable, name: str) -> bool:
    """Tell whether the codes that a description lists are the values of its column."""
    if len(set(codes)) < 2 or name not in raw.columns:
        return False
    counts = raw.columns[name].without(BLANKS | NA_WORDS).counts
    explained = sum(count for text, count in counts.items() if text.removesuffix(".0") in codes)
    return explained >= _LEAST_EXPLAINED * sum(counts.values())


def _declare_nominal(raw: RawTable, names: Sequence[str]) -> None:
    for name, column in raw.columns.items():
        column.is_nominal = name in names


def _origin(uci_id: int, name: str, sha256: str, creators: str) -> dict[str, str]:
    if uci_id in UCI_ORIGINALS:
        creators = CREATORS[UCI_ORIGINALS[uci_id].name]
    return {
        "source": f"UCI {uci_id} ({name})",
        "url": f"https://archive.ics.uci.edu/dataset/{uci_id}",
        "sha256": sha256,
        "credit": f"{creators}; {UCI_CREDIT}" if creators else UCI_CREDIT,
    }
