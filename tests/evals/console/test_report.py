"""From users' files to one page, as the installed command runs."""

import json
import re

import pytest

MARKUP = "<img src>"
RATINGS = "human_1,human_2,llm\n4,5,4\n2,2,3\n5,NA,5\n"
RATING_MAPS = ["--map", "label:h1=human_1", "--map", "label:h2=human_2", "--map", "verdict:llm=llm"]


@pytest.fixture
def sheet(write):
    """Two systems, and a judge that errs on one item in ten."""
    rows = [
        {"input": f"Question {n // 2}", "output": f"Answer {n}", "candidate": (MARKUP, "plain")[n % 2]}
        | {"one": n % 3 > 0, "two": n % 3 > 0, "auto": (n % 3 > 0) != (n % 10 == 0)}
        for n in range(300)
    ]
    return write("sheet.jsonl", rows), "--map=label:a=one", "--map=label:b=two", f"--map=verdict:{MARKUP}=auto"


def test_it_writes_one_self_contained_page_and_stores_nothing(service, sheet, tmp_path):
    out = tmp_path / "page.html"
    printed = json.loads(service.run("report", *sheet, "--out", out, "--json").stdout)
    (reading,) = printed["judges"]["subjects"]
    assert (reading["assurance"], reading["confusion"]) == ("certified", [[180, 20], [10, 90]])
    page = out.read_text()
    assert "Leaderboard" in page and "&lt;img src&gt;" in page and MARKUP not in page
    assert not re.findall(r"<script|<link|url\(|href=\"[^#]", page)
    assert service.export("items") == []

    service.run("report", *sheet, "--out", out, "--store")
    stored = json.loads(service.run("validate", "--json").stdout)
    assert stored.keys() == printed.keys() and stored["judges"]["subjects"][0]["kappa"] == reading["kappa"]


def test_three_ratings_with_no_text_are_too_few_and_can_fail_a_pipeline(service, write, tmp_path):
    out = tmp_path / "page.html"
    ran = service.run("report", write("r.csv", RATINGS), *RATING_MAPS, "--out", out, "--require-promoted", check=False)
    assert ran.returncode == 1 and "3 labelled items with a verdict are too few" in out.read_text()


def test_it_names_what_is_missing_and_overwrites_no_input(service, write):
    ratings = write("r.csv", RATINGS)
    assert "--map verdict:" in service.run("report", ratings, *RATING_MAPS[:4], check=False).stderr
    assert "would overwrite" in service.run("report", ratings, *RATING_MAPS, "--out", ratings, check=False).stderr
    assert ratings.read_text() == RATINGS
