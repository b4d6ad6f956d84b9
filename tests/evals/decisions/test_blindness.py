import pytest

from tests.rig import ledger
from tests.rig.service import API


@pytest.mark.parametrize("route", ["estimate"])
def test_an_annotator_cannot_watch_a_figure_move(api, route):
    subject = ledger.judge(ledger.truth(30))
    for path in (f"{API}/evals/judges/{subject}/{route}", "/metrics"):
        assert api("annotator").get(path).status_code == 403
        assert api("viewer").get(path).status_code == 200
