"""A stand-in for OpenML, UCI and PROBEN1's host, serving a mirror folder on 127.0.0.1.

    with Loopback(real_data) as server:
        server.files["/mine.csv"] = b"..."            # then use server.url + "/mine.csv"
        server.fail("/api/v1/xml/data/61", bad_gateway, stall)    # the next two such requests
        subprocess.run(command, env=os.environ | server.environment)

Recorded replies are served where the mirror has them. The others are constructed in their shape:
most OpenML descriptions, every suite and task, UCI's answer to an unknown id, and UCI's `data.csv`.
"""

import gzip
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PRIVATE_ID, DEACTIVATED_ID = 112, 40675
TASK_OFFSET = 1000  # from a suite's data ids to its task ids
PAGE = b"<!DOCTYPE html>\n<html><body><p>Please sign in<br></body></html>"
_NAMESPACE = 'xmlns:oml="http://openml.org/openml"'
_SPLITS_HEADER = """@relation splits
@attribute type {TRAIN,TEST}
@attribute rowid numeric
@attribute repeat numeric
@attribute fold numeric
@data
"""
_TASK = """<oml:task xmlns:oml="http://openml.org/openml">
<oml:task_id>{}</oml:task_id><oml:task_type_id>{}</oml:task_type_id>
<oml:task_type>Some Type</oml:task_type>
<oml:input name="source_data"><oml:data_set>
<oml:data_set_id>{}</oml:data_set_id><oml:target_feature>{}</oml:target_feature>
</oml:data_set></oml:input>
<oml:input name="estimation_procedure"><oml:estimation_procedure>
<oml:type>crossvalidation</oml:type><oml:data_splits_url>{}</oml:data_splits_url>
<oml:parameter name="number_repeats">{}</oml:parameter>
<oml:parameter name="number_folds">{}</oml:parameter>
<oml:parameter name="percentage"></oml:parameter>
</oml:estimation_procedure></oml:input>
</oml:task>"""
_FEATURES = """<oml:data_features xmlns:oml="http://openml.org/openml"><oml:feature>
<oml:index>0</oml:index><oml:name>{}</oml:name><oml:data_type>nominal</oml:data_type>
<oml:nominal_value>some</oml:nominal_value><oml:number_of_missing_values>0</oml:number_of_missing_values>
</oml:feature></oml:data_features>"""


def answer(status, content=b"", **headers):
    """Make a fault that sends this in place of the right reply."""
    return lambda request, right: request.send(status, content, headers=headers)


bad_gateway = answer(502, b"<html><body><h1>502 Bad Gateway</h1><hr></body></html>")
well_formed_bad_gateway = answer(502, b"<html><body><h1>502 Bad Gateway</h1></body></html>")
web_page = answer(200, PAGE)


def stall(request, right):
    request.server.closing.wait()


def cut_off(request, right):
    request.send(200, right[: len(right) // 2], length=len(right))


def stall_in_body(request, right):
    cut_off(request, right)
    stall(request, right)


def hang_up(request, right):
    request.close_connection = True


def openml_error(code, message):
    fields = f"<oml:code>{code}</oml:code><oml:message>{message}</oml:message>"
    return f"<oml:error {_NAMESPACE}>{fields}</oml:error>".encode()


def openml_description(content, **fields):
    fields = {"version": 1, "format": "ARFF", "status": "active", **fields}
    fields.setdefault("md5_checksum", hashlib.md5(content).hexdigest())
    elements = "".join(f"<oml:{key}>{value}</oml:{key}>" for key, value in fields.items())
    return f"<oml:data_set_description {_NAMESPACE}>{elements}</oml:data_set_description>".encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, content = self.server.reply_to(self.path.partition("?api_key")[0])
        for prefix, faults in self.server.faults.items():
            if self.path.startswith(prefix) and faults:
                faults.pop(0)(self, content)
                return
        self.send(status, content)

    def send(self, status, content, length=None, headers=None):
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(content)))
        for name, value in (headers or {}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Loopback(ThreadingHTTPServer):
    """Serves `files` by path, `suites` by id, and whatever the mirror folder holds."""

    def __init__(self, mirror=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.mirror = mirror
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "OPTIFEAT_OPENML_SERVER": self.url,
            "OPTIFEAT_UCI_SERVER": self.url,
            "OPTIFEAT_PROBEN1_SERVER": f"{self.url}/proben1",
            "OPTIFEAT_UCI121_SERVER": f"{self.url}/files/uci121",
            "no_proxy": "127.0.0.1",
        }
        self.files, self.suites, self.faults = {}, {}, {}
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def fail(self, prefix, *faults):
        """Meet the next requests whose path starts with `prefix` with these faults, one each."""
        self.faults[prefix] = list(faults)

    def offer_task(self, data_id, target, test_folds, kind=1):
        """`test_folds` has, for each repeat, the fold that tests each row."""
        task_id, lines = data_id + TASK_OFFSET, [_SPLITS_HEADER]
        for repeat, folds in enumerate(test_folds):
            lines += [
                f"{'TEST' if own == fold else 'TRAIN'},{row},{repeat},{fold}\n"
                for fold in range(max(folds) + 1)
                for row, own in enumerate(folds)
            ]
        path = f"/api_splits/get/{task_id}/Task_{task_id}_splits.arff"
        self.files[path] = "".join(lines).encode()
        shape = len(test_folds), max(test_folds[0]) + 1
        reply = _TASK.format(task_id, kind, data_id, target, self.url + path, *shape)
        self.files[f"/api/v1/xml/data/features/{data_id}"] = _FEATURES.format(target).encode()
        self.files[f"/api/v1/xml/task/{task_id}"] = reply.encode()
        return task_id

    def reply_to(self, path):
        if path in self.files:
            return 200, self.files[path]
        routes = {r"/api/v1/xml/study/(\d+)": self._suite, r"/api/v1/xml/task/(\d+)": self._no_task}
        if self.mirror:
            routes |= {
                r"/api/v1/xml/data/(\d+)": self._openml_description,
                r"/data/v1/download/(\d+)/.*": lambda data_id: (200, self._arff(data_id)[1]),
                r"/api/dataset\?id=(\d+)": self._uci_description,
                r"/static/public/(94)/data.csv": self._spambase_csv,
                r"/proben1/\w+/(\w+\.dt)": lambda name: (200, self._read(f"proben1/{name}")),
                r"/files/(\w+/\w[\w.-]*)": lambda name: (200, self._read(name)),
            }
        for pattern, route in routes.items():
            if match := re.fullmatch(pattern, path):
                return route(match[1])
        return 404, PAGE

    def _read(self, name):
        return (self.mirror / name).read_bytes()

    def _with_own_host(self, reply):
        return re.sub(
            rb"https?://(\w+\.openml\.org|archive\.ics\.uci\.edu)", self.url.encode(), reply
        )

    def _arff(self, data_id):
        for path in (self.mirror / "openml").rglob(f"{data_id}_*.arff.gz"):
            name = path.name.removesuffix(".arff.gz").partition("_")[2]
            return name, gzip.decompress(path.read_bytes())
        return None, b""

    def _openml_description(self, data_id):
        if data_id == "61":
            return 200, self._with_own_host(self._read("openml/replies/xml/description_61.xml"))
        name, content = self._arff(data_id)
        if name is None:
            code = 112 if int(data_id) == PRIVATE_ID else 111
            return 412, self._read(f"openml/replies/constructed/error_{code}.xml")
        last = re.findall(r"(?im)^@attribute\s+'?([^\s']+)", content.decode())[-1]
        return 200, openml_description(
            content,
            id=data_id,
            name=name,
            url=f"{self.url}/data/v1/download/{data_id}/{name}.arff",
            default_target_attribute=last,
            status="deactivated" if int(data_id) == DEACTIVATED_ID else "active",
        )

    def _no_task(self, task_id):
        return 412, openml_error(151, "Unknown task")

    def _suite(self, suite_id):
        if int(suite_id) not in self.suites:
            return 412, openml_error(601, "Study does not exist")
        members = self.suites[int(suite_id)]
        fields = {
            "id": suite_id,
            "main_entity_type": "task",
            "name": "suite",
            "description": "A suite",
            "status": "active",
            "creation_date": "2019-02-21T18:47:13",
            "creator": 1,
            "data": "".join(f"<oml:data_id>{one}</oml:data_id>" for one in members),
            "tasks": "".join(f"<oml:task_id>{one + TASK_OFFSET}</oml:task_id>" for one in members),
        }
        elements = "".join(f"<oml:{key}>{value}</oml:{key}>" for key, value in fields.items())
        return 200, f"<oml:study {_NAMESPACE}>{elements}</oml:study>".encode()

    def _uci_description(self, uci_id):
        recorded = {"94": "dataset_94.json", "573": "dataset_573_not_importable.json"}
        if uci_id not in recorded:
            return 200, b'{"status": 404, "statusText": "Not Found"}'
        reply = json.loads(self._read(f"uci/replies/{recorded[uci_id]}"))
        return 200, self._with_own_host(json.dumps(reply).encode())

    def _spambase_csv(self, uci_id):
        variables = json.loads(self._uci_description(uci_id)[1])["data"]["variables"]
        rows = re.split(rb"(?im)^@data\s*", self._arff(44)[1])[1].splitlines()
        header = ",".join(variable["name"] for variable in variables).encode()
        return 200, b"\n".join([header, *(row for row in rows if not row.startswith(b"%"))])
