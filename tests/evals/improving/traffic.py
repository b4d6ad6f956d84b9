"""Answers for a cascade, and a dear judge that sees through a trick."""

from tests.rig.provider import verdict


def answers(numbers):
    """The embedded judge is sure of the even ones, which are right, and unsure of the others."""
    return [
        {
            "item_id": f"a{number}",
            "question": f"Where is seat {number}?",
            "answers": ["It was perhaps moved upriver, or so they say" if number % 2 else "the old government house"],
            "expected_answer": "the old government house",
        }
        for number in numbers
    ]


def fooling(numbers):
    """The embedded judge is sure that they are right, and the dear one knows better."""
    return [answers([0])[0] | {"item_id": f"trick{number}", "question": f"A trick, {number}?"} for number in numbers]


def strict(request):
    is_wrong = "trick" in (question := request.data("question")) or question[-2] in "159"
    return verdict(outcome="wrong" if is_wrong else "correct")
