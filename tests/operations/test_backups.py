"""Backups that can be trusted, and text that retention really removes."""

import random
import resource
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.utils import timezone

from annotation.queue.retention import apply_retention
from eirel.db.backups import back_up
from judges import ledger
from judges.ledger.records import NewItem
from tests.rig.service import POSTGRES_URL, ROOT, Service

pytestmark = pytest.mark.skipif(bool(POSTGRES_URL), reason="PostgreSQL has pg_dump")


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backups")
    with Service(folder) as source:
        (folder / "items.csv").write_text("question,answer\n" + "".join(f"q{n},{'a' * 300}\n" for n in range(200)))
        source.run("import_items", folder / "items.csv")
        assert "200 items" in source.run("backup", folder / "backup").stdout
    return folder / "backup"


@pytest.fixture
def database(service, backup):
    (service.folder / "data").mkdir()
    return Path(shutil.copy(backup, service.folder / "data/db.sqlite3"))


def damage(path):
    data = path.read_bytes()
    page = data.index(b"a" * 300) // 4096 * 4096
    path.write_bytes(data[:page] + b"\xff" * 4096 + data[page + 4096 :])


def refusal(service, *arguments):
    done = service.run(*arguments, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def test_a_mistyped_data_folder_gives_no_backup(service, tmp_path):
    assert "There is no database" in refusal(service, "backup", tmp_path / "copy")
    assert not [*tmp_path.glob("*copy*"), *tmp_path.glob("**/db.sqlite3")]


def test_a_damaged_database_is_neither_backed_up_nor_restored(service, database, backup, tmp_path):
    damaged = Path(shutil.copy(backup, tmp_path / "damaged"))
    damage(damaged)
    assert "is damaged" in refusal(service, "restore", damaged, "--replace")
    assert database.read_bytes() == backup.read_bytes()
    damage(database)
    assert "is damaged" in refusal(service, "backup", tmp_path / "copy")
    assert not list(tmp_path.glob("*copy*"))


def test_a_damaged_target_is_replaced_only_when_asked(service, database, backup):
    database.write_bytes(b"not a database" * 1000)
    assert "--replace" in refusal(service, "restore", backup)
    service.run("restore", backup, "--replace")
    assert service.sql("SELECT COUNT(*) FROM judges_item") == [(200,)]


def test_restore_does_not_run_over_a_live_server(service, backup):
    server = service.serve("--web-only")
    assert "Stop the service" in refusal(service, "restore", backup, "--replace")
    server.kill()
    service.run("restore", backup, "--replace")
    assert service.sql("SELECT COUNT(*) FROM judges_item") == [(200,)]


def test_a_failed_write_leaves_nothing_behind(service, database, tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "manage.py", "backup", tmp_path / "copy"],
        env=service.env,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert (done.returncode, b"Traceback" in done.stderr, list(tmp_path.glob("*copy*"))) == (1, False, [])


def test_retention_leaves_no_text_in_any_file(transactional_db, settings, tmp_path):
    chance, items = random.Random(1), []
    for number in range(4000):
        is_old = chance.random() < 0.7
        answer = ("GONE" if is_old else "KEPT") * chance.choice([10, 50, 200, 600, 2000])
        items.append(NewItem.of({"question": str(number), "answers": [answer]}, "eval", "default"))
        items[-1].at = timezone.now() - timedelta(days=60 * is_old)
    with transaction.atomic():
        ledger.store_items(items)
    settings.RETENTION_DAYS = 30
    assert apply_retention() > 2000
    back_up(tmp_path / "copy")
    path = Path(connection.settings_dict["NAME"])
    # By another process: closing a file here would drop this one's locks on it.
    command = ["grep", "-l", "GONEGONE", tmp_path / "copy", *path.parent.glob(f"{path.name}*")]
    assert subprocess.run(command, capture_output=True, text=True).stdout == ""
    assert b"KEPTKEPT" in (tmp_path / "copy").read_bytes()
