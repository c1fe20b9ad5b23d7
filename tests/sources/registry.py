"""As much of a schema registry as confluent-kafka's serialiser and a worker ask for."""

import base64
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import SerializationContext

LOGIN = "ana:secret"


class MockRegistry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.failure, self.failures = {}, None, 0
        self.client = SchemaRegistryClient({"url": self.url, "basic.auth.user.info": LOGIN})
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def serialise(self, schema, content, part="value", headers=None, **conf):
        schema = json.dumps(schema) if isinstance(schema, dict | str) else schema
        conf = {name.replace("_", "."): value for name, value in conf.items()}
        conf["subject.name.strategy"] = lambda context, name: f"{name}-{context.field}"
        serialiser = AvroSerializer(self.client, schema, conf=conf)
        return serialiser(content, SerializationContext("topic", part, headers))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number, guid = 300 + len(self.server.answers), str(uuid.uuid4())
        subject = self.path.split("?")[0]
        for path in f"/schemas/ids/{number}", f"/schemas/guids/{guid}", f"{subject}/1":
            self.server.answers[path] = schema | {"id": number, "guid": guid, "version": 1}
        self._answer(200, self.server.answers[f"{subject}/1"])

    def do_GET(self):
        if self.server.failure:
            self.server.failures += 1
            self._answer(self.server.failure, {})
        elif self.headers["Authorization"] != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            self._answer(401, {"error_code": 40101})
        elif found := self.server.answers.get(self.path.split("?")[0]):
            self._answer(200, found)
        else:
            self._answer(404, {"error_code": 40403, "message": "Schema not found"})

    def _answer(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """Tests print enough."""


def record_schema(name, /, **fields):
    members = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}
