"""Requests whose body and response the test controls, for stalled uploads and long polls."""

import http.client
import json
import select


class PendingRequest:
    def __init__(self, connection):
        self.connection = connection

    def has_response(self, timeout=0):
        return bool(select.select([self.connection.sock], [], [], timeout)[0])

    def read_json(self, timeout=60):
        self.connection.sock.settimeout(timeout)
        try:
            return json.load(self.connection.getresponse())
        finally:
            self.connection.close()


def start_request(server, method, path, headers, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request(method, path, body, headers)
    return PendingRequest(connection)


def start_upload(server, secret, declared_bytes, sent_bytes=0):
    """Sends `sent_bytes` of one part of a /verify body, then stalls."""
    headers = {
        "Authorization": f"Bearer {secret}",
        "Content-Type": "multipart/form-data; boundary=b",
        "Content-Length": str(declared_bytes),
    }
    body = b"--b\r\nContent-Disposition: form-data; name=ear\r\n\r\n" + bytes(sent_bytes)
    return start_request(server, "POST", "/verify", headers, body)
