import asyncio
import json

import pytest
from django.test import RequestFactory
from django.urls import path

from eirel.web.bodies import MEGABYTE, Body, CallerLeft
from eirel.web.front import Front
from eirel.web.operations import Json
from eirel.web.views import LoopView, judged_body


class Lenient(LoopView):
    scopes = ()
    answers_oversize = True

    async def post(self, request):
        return Json([request.is_oversize, len(request.body)])


urlpatterns = [path("lenient", Lenient.as_view())]


def receiving(messages):
    async def receive():
        return messages.pop(0)

    return receive


@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.parametrize(("megabytes", "answer"), [(8, [False, 8 * MEGABYTE]), (100, [True, 0])])
def test_a_view_may_answer_an_oversize_body_once_all_of_it_has_come(is_declared, megabytes, answer):
    part = {"type": "http.request", "body": b" " * MEGABYTE}
    messages, sent = [part | {"more_body": True}] * (megabytes - 1) + [part], []
    headers = [(b"content-length", b"%d" % (megabytes * MEGABYTE))] if is_declared else []
    scope = {"type": "http", "method": "POST", "path": "/lenient", "query_string": b"", "headers": headers}

    async def send(message):
        assert not messages
        sent.append(message)

    front = Front(None, lean_urls=__name__, body_limits={}, on_startup=None, on_shutdown=None)
    asyncio.run(front(scope, receiving(messages), send))
    assert json.loads(sent[1]["body"]) == answer


def test_an_upload_that_breaks_off_is_not_taken_for_whole():
    body = Body(receiving([{"type": "http.disconnect"}]), 20 * MEGABYTE, 64 * MEGABYTE)
    with pytest.raises(CallerLeft):
        asyncio.run(body.read())


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_half_an_emoji_is_mended_in_text_but_not_in_names(ensure_ascii):
    def request(half, name):
        item = {"segment": name, "answers": [f"1889 {half}", "😀", r"\ud83d"], "metadata": {half: {"case": half}}}
        return item | {"items": [item, 7]}

    sent = json.dumps(request("\ud83d", "a\ud83d"), ensure_ascii=ensure_ascii).encode(errors="surrogatepass")
    assert judged_body(RequestFactory().post("/", sent, "application/json")) == request("\ufffd", "a\ud83d")
