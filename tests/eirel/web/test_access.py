from types import SimpleNamespace

import pytest

from eirel.models import Token, User
from eirel.web.access import is_blind, may_curate_labels


@pytest.mark.parametrize(
    ("user_role", "token", "blind", "curates"),
    [
        ("viewer", None, False, False),
        ("annotator", None, True, False),
        ("annotator", Token(role="viewer"), True, False),
        ("annotator", Token(role="annotator", scopes=["evals:read"]), True, False),
        ("admin", None, False, True),
        ("admin", Token(role="admin"), False, True),
        ("admin", Token(role="viewer"), False, False),
        ("admin", Token(role="annotator"), True, False),
        ("admin", Token(role="admin", scopes=["quality:write"]), True, False),
        ("admin", Token(role="admin", scopes=["quality:write", "judge:call"]), False, False),
        ("admin", Token(role="admin", scopes=["quality:write", "evals:write"]), False, True),
    ],
)
def test_who_stays_blind_and_who_curates_labels(user_role, token, blind, curates):
    request = SimpleNamespace(user=User(role=user_role), auth=token)
    assert (is_blind(request), may_curate_labels(request)) == (blind, curates)
