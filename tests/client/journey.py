"""A user's script, against a real server: `python journey.py URL TOKEN`. It imports nothing of the service's."""

import asyncio
import sys

from eirel_client import AsyncClient, Client, EirelError, Problem, RowsRejected, UnclearSubject, assert_not_worse

CASES = 120


def raised(kind, action):
    try:
        action()
    except kind as error:
        return error
    raise SystemExit(f"No {kind.__name__} was raised")


def item(candidate, case, is_right):
    bundle = {"question": f"Which is the capital of land {case}?", "answers": ["Paris" if is_right else "Lyon"]}
    return {"bundle": bundle, "expected_answer": "Paris", "candidate": candidate}


def compare_two_systems(client):
    items = [item(name, case, name == "old" or case % 2) for case in range(CASES) for name in ("old", "new")]
    results = client.run_batch("eval", iter(items))
    truth = ["correct" if each["bundle"]["answers"] == ["Paris"] else "wrong" for each in items]
    assert [result["outcome"] for result in results] == truth

    def gate(baseline, candidate):
        assert_not_worse(client.versus(baseline=baseline, candidate=candidate))

    assert "not been shown" in str(raised(AssertionError, lambda: gate("new", "old")))
    labels = [{"req_id": result["req_id"], "label": label} for result, label in zip(results, truth, strict=True)]
    rejected = raised(RowsRejected, lambda: client.submit_labels([*labels, {"req_id": "unknown", "label": "wrong"}]))
    assert (rejected.receipt["accepted"], rejected.receipt["rejected"][0]["index"]) == (2 * CASES, 2 * CASES)
    gate("new", "old")
    assert "new is worse than old" in str(raised(AssertionError, lambda: gate("old", "new")))
    assert [each["candidate"] for each in client.ranking()["candidates"]] == ["old", "new"]

    client.record_verdicts({**label, "judge": "mine"} for label in labels)
    assert len(raised(UnclearSubject, client.ranking).subjects) == 2
    assert client.validate_subject(client.find_subject(judge_id="mine"))["validated_n"] > 0


async def judge_at_once(url, token):
    answers = ["Paris", "Lyon", "Paris \u2028\ud83d"]
    async with AsyncClient(url, token) as client:
        calls = (
            client.judge_eval(bundle={"question": "Which?", "answers": [each]}, expected_answer="Paris")
            for each in answers
        )
        assert [verdict["outcome"] for verdict in await asyncio.gather(*calls)] == ["correct", "wrong", "correct"]
        (result,) = await client.run_batch("eval", [item("a\u2028b", 0, True)], progress=False)
        assert result["candidate"] == "a\u2028b"


def main(url, token):
    with Client(url, token) as client:
        compare_two_systems(client)
        assert raised(Problem, lambda: client.judge_eval(bundle={})).status == 422
    with Client(url, "ejt_wrong") as stranger:
        assert raised(EirelError, stranger.list_subjects).code == "unauthenticated"
    asyncio.run(judge_at_once(url, token))


if __name__ == "__main__":
    main(*sys.argv[1:])
