"""A server on loopback, and a client of it."""

import json
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest
from prometheus_client.parser import text_string_to_metric_families

from deadpan.stages.serving.app import open_app
from deadpan.stages.serving.listening import bind, make_server

JSON = {"Content-Type": "application/json"}


class Client:
    def __init__(self, port):
        self.port = port

    def send(self, method, path, body=None, headers=JSON):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, headers)
        return connection

    def ask(self, *request):
        connection = self.send(*request)
        reply = connection.getresponse()
        content, self.headers = reply.read().decode(), reply.headers
        connection.close()
        is_json = reply.headers["Content-Type"] == "application/json"
        return reply.status, json.loads(content) if is_json else content

    def predict(self, *posts, **flags):
        return self.ask("POST", "/predict", json.dumps({"posts": posts, **flags}))

    def measure(self, name, **labels):
        families = text_string_to_metric_families(self.ask("GET", "/metrics")[1])
        samples = (sample for family in families for sample in family.samples)
        return sum(s.value for s in samples if (s.name, s.labels) == (f"deadpan_{name}", labels))

    def wait_for(self, value, name, **labels):
        for _ in range(3000):
            if self.measure(name, **labels) == value:
                return
            time.sleep(0.02)
        pytest.fail(f"{name} never became {value}")


@contextmanager
def serve(predictor, capacity=512, token=None):
    with bind("127.0.0.1", 0) as claimed, open_app(predictor, "abc", capacity, token) as app:
        claimed.listen()
        server = make_server(app)
        (thread := threading.Thread(target=server.run, args=([claimed],))).start()
        client = Client(claimed.getsockname()[1])
        client.server = server
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()
