import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation.models import Label
from eirel.files import uploads
from eirel.models import Role, User
from judges.definitions.declarations import scale_of
from judges.models import Import, Item, Metric
from tests.evals.console.pages import page_of, text_of

SHEET = b"ID,Prompt,Output,Reviewer 1\n1,Why?,<b>Because,pass\n"


@pytest.fixture
def console(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    client = Client()
    client.force_login(User.objects.create(username="operator", role=Role.ADMIN))
    return client


def upload(console, content, name="rows.csv", **fields):
    return console.post("/admin/files/", {"file": SimpleUploadedFile(name, content), **fields}).url


def test_an_upload_is_shown_and_can_be_changed_before_it_is_stored(console, tmp_path):
    address = upload(console, SHEET, "é" * 250, segment=" cafe\u0301 ")
    page = text_of(console.get(address))
    assert all(part in page for part in ("question (automatic)", "&lt;b&gt;Because", "holds 1 new item.", "cafe\u0301"))
    chosen = {"column": ["ID", "Reviewer 1"], "use": ["", "label:"], "name": ["", "ann"], "segment": "cafe\u0301"}
    assert "holds 1 new item and 1 label." in text_of(console.post(address, chosen | {"check": ""}))
    assert not Item.objects.exists()
    assert "Imported 1 item and 1 label;" in text_of(console.post(address, chosen | {"store": ""}, follow=True))
    assert Label.objects.values_list("annotator", "item__segment").get() == ("ann", "caf\u00e9")
    assert not list((tmp_path / "uploads").iterdir())
    assert "That upload is gone" in text_of(console.get(address, follow=True))


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        (b"item_id,label\n1,correct\n1,<b>\n", {}, "line 3: label: &#x27;&lt;b&gt;&#x27; is not one of"),
        (b"item_id,label\n1,correct\n", {"segment": "other"}, "belongs to the segment"),
        (b"\xff\xfe\0\1", {}, "not UTF-8"),
        (b'{"\\ud800": 1}', {}, "needs a column"),
        (SHEET, {"maps": "nonsense"}, "FIELD=COLUMN"),
    ],
)
def test_a_bad_file_is_explained_and_stores_nothing(items, console, content, fields, message):
    response = console.post(upload(console, content), {"kind": "labels", "store": "", **fields})
    assert message in text_of(response, 400) and not Label.objects.exists()


def test_an_export_is_read_again(items, console):
    exported = b"".join(console.get("/admin/files/export/?kind=items&format=csv").streaming_content)
    response = console.post(upload(console, exported), {"store": ""}, follow=True)
    assert "Imported 0 items; 4 already stored." in text_of(response)


def test_an_upload_is_forgotten_when_cancelled_or_old(console, tmp_path, monkeypatch):
    console.post(upload(console, SHEET), {"cancel": ""})
    assert not list((tmp_path / "uploads").iterdir())
    address = upload(console, SHEET)
    monkeypatch.setattr(uploads, "KEPT_SECONDS", -1)
    uploads.forget_old_uploads()
    assert [console.get(each).status_code for each in (address, "/admin/files/?upload=..")] == [302, 302]


def test_an_import_is_taken_back_after_a_question(items, console):
    address = f"/admin/files/?take_back={Import.objects.get().pk}"
    assert "This removes 4 items" in text_of(console.get(address)) and Item.objects.exists()
    assert "Took back import" in text_of(console.post(address, follow=True)) and not Item.objects.exists()


def test_a_numeric_metric_from_before_is_offered_a_range(console):
    metric = Metric.objects.create(name="depth", labels=["1", "2", "5"])
    assert page_of(metric, "grade") in text_of(console.get("/admin/judges/metric/"))
    console.post(page_of(metric, "grade"))
    assert scale_of("depth").bounds == (1, 5)
    console.post(page_of(metric), {"meanings": "5: All of it"})
    assert (scale_of("depth").bounds, scale_of("depth").meanings) == (None, {"5": "All of it"})


def test_a_metric_is_declared(console):
    assert "both of its ends" in text_of(console.post("/admin/judges/metric/add/", {"name": "Depth", "low": 0}))
    console.post("/admin/judges/metric/add/", {"name": "Depth", "low": 0, "high": 100})
    assert scale_of("depth").bounds == (0, 100)
