"""A throwaway nginx that ends TLS in front of a service, on loopback."""

import ssl
import subprocess
from pathlib import Path

import httpx2

from tests.rig.servers import free_port, is_listening, wait_for

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_paths}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        {location}
    }}
}}
"""
MAKE_CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key.pem -out certificate.pem "
    "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
)


class Nginx:
    def __init__(self, folder, location):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        subprocess.run(MAKE_CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
        paths = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        text = CONFIGURATION.format(port=self.port, location=location, temporary_paths=paths)
        (self.folder / "nginx.conf").write_text(text)

    def __enter__(self):
        self.process = subprocess.Popen(["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"])
        wait_for(lambda: is_listening(self.port) or self.process.poll() is not None, what="nginx")
        assert self.process.poll() is None
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def client(self, address="127.0.0.1"):
        """It verifies the certificate."""
        trusting = ssl.create_default_context(cafile=self.folder / "certificate.pem")
        transport = httpx2.HTTPTransport(verify=trusting, local_address=address)
        return httpx2.Client(base_url=self.url, transport=transport, timeout=60)
