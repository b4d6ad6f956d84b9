"""What stands between us and PostgreSQL or Redis."""

import shutil
import subprocess

import pytest

from tests.rig.servers import PGBOUNCER, Redis, pgbouncer, wait_for
from tests.rig.service import POSTGRES_URL, eval_request


@pytest.mark.skipif(not (POSTGRES_URL and PGBOUNCER), reason="Needs PostgreSQL and PgBouncer")
@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_behind_pgbouncer(judged, mode):
    with pgbouncer(judged.env["EIREL_DATABASE_URL"], mode) as url:
        judged.env["EIREL_DATABASE_URL"] = url + "?disable_server_side_cursors=true" * (mode == "transaction")
        rival = judged.spawn("create_token", "--user", "rival", "--role", "viewer")
        judged.serve()
        judged.wait_until_ready()
        assert rival.popen.wait() == 0
        assert judged.post("/v1/judge/eval", eval_request())["req_id"]
        batch = judged.post("/v1/judge/batches", {"role": "eval", "items": [eval_request(str(n)) for n in range(50)]})
        wait_for(lambda: judged.get(f"/v1/judge/batches/{batch['id']}")["done"] == 50)
        assert len(judged.export("verdicts")) == 51
        code = "from eirel.db.sql import query; print(query('SHOW lock_timeout'))"
        assert "10s" in judged.run("shell", "--no-imports", "-c", code).stdout
        assert judged.server.terminate() == 0


@pytest.mark.skipif(not shutil.which("redis-server"), reason="Needs Redis")
@pytest.mark.parametrize(
    ("name", "is_trusted", "connects"),
    [("IP:127.0.0.1", False, False), ("DNS:other.test", True, False), ("IP:127.0.0.1", True, True)],
)
def test_rediss_checks_the_certificate(service, tmp_path, name, is_trusted, connects):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=t",
    ]
    make += ["-addext", f"subjectAltName={name}", "-out", certificate, "-keyout", key]
    subprocess.run(make, check=True, capture_output=True)
    with Redis(tls=(certificate, key)) as redis:
        service.env["EIREL_REDIS_URL"] = redis.url + f"?ssl_ca_certs={certificate}" * is_trusted
        code = "from config.celery import app; app.connection_for_write().ensure_connection(max_retries=0)"
        done = service.run("shell", "--no-imports", "-c", code, check=False)
    assert (done.returncode == 0, "CERTIFICATE_VERIFY_FAILED" in done.stderr) == (connects, not connects)
