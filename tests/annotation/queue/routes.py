from tests.rig.service import API

CLAIM = f"{API}/evals/annotation-queue/claim"


def claim(client, k=200, strategy="starved_segments", **fields):
    response = client.post(CLAIM, {"k": k, "strategy": strategy, **fields}, "application/json")
    assert response.status_code == 200, response.content
    return response.json()


def claimed(client, *arguments, **fields):
    return [item["req_id"] for item in claim(client, *arguments, **fields)["items"]]


def release(client, req_ids):
    return client.post(f"{API}/evals/annotation-queue/release", {"req_ids": req_ids}, "application/json").json()


def submit(client, labels):
    rows = [{"req_id": req_id, "label": word} for req_id, word in labels.items()]
    assert client.post(f"{API}/outcomes", {"outcomes": rows}, "application/json").json()["rejected"] == []
