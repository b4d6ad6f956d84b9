def item(item_id, answer="Paris", **fields):
    question = "What is the capital of France?"
    return {"item_id": item_id, "question": question, "answers": [answer], "expected_answer": "Paris", **fields}


def pair(item_id, **fields):
    return item(item_id, answers=["Lyon", "Paris"], **fields)


ITEMS = [item("1"), item("2", "Lyon"), item("3", "Nice"), pair("p")]
