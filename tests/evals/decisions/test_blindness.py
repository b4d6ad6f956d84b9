import pytest

from tests.rig import ledger
from tests.rig.service import API


@pytest.mark.parametrize("route", ["estimate", "trend", "ranking", "versus?baseline=a&candidate=b"])
def test_an_annotator_cannot_watch_a_figure_move(api, route):
    subject = ledger.traffic(ledger.truth(30), candidates=["a", "b"] * 15)
    for path in (f"{API}/evals/judges/{subject}/{route}", "/metrics"):
        assert api("annotator").get(path).status_code == 403
        assert api("viewer").get(path).status_code == 200
