"""Measure the embedded judge: `python -m tests.judges.embedded.measure [--evouna FOLDER] [--fit | --development]`.

FOLDER is EVOUNA/ of https://github.com/wangcunxiang/QA-Eval. Every other question of each public set is for
development. The rest is held out, and is what this prints unless told otherwise.
"""

import argparse
import json
import math
from pathlib import Path
from unittest.mock import patch

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score

from judges.embedded import grade
from judges.embedded.comparison import PASS
from judges.embedded.prose import confidence
from tests.judges.embedded.nq301 import labelled_answers

CASES = Path(__file__).parents[2] / "cases"
SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


def read_cases(name):
    cases = map(json.loads, (CASES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return [(case["question"], case["answer"], case["expected_answer"], case["right"]) for case in cases]


def nq301(is_held_out):
    rows = [(item["question"], *item["answers"], item["expected_answer"], label) for item, label in labelled_answers()]
    questions = set([*dict.fromkeys(row[0] for row in rows)][is_held_out::2])
    return [row for row in rows if row[0] in questions]


def evouna(path, is_held_out):
    return [
        (row["question"], str(row[f"answer_{system}"]), row["golden_answer"].replace("/", " | "), label is True)
        for row in json.loads(path.read_text(encoding="utf-8"))[not is_held_out :: 2]
        for system in SYSTEMS
        if not row.get("improper") and (label := row[f"judge_{system}"]) in (True, False) and row[f"answer_{system}"]
    ]


def figures(rows):
    grades, labels = [grade(*row[:3]) for row in rows], [row[3] for row in rows]
    judged = [each.outcome == "correct" for each in grades]
    agreed = [verdict == label for verdict, label in zip(judged, labels, strict=True)]
    sure = [agrees for agrees, each in zip(agreed, grades, strict=True) if each.confidence >= 0.9]
    return {
        "answers": len(rows),
        "kappa": cohen_kappa_score(judged, labels),
        "right": sum(agreed) / len(rows),
        "wrong_accepted": sum(v and not label for v, label in zip(judged, labels, strict=True)) / labels.count(False),
        "sure": len(sure),
        "sure_and_right": sum(sure) / len(sure) if sure else math.nan,
    }


def fit(sets):
    """Each set weighs the same, whatever its size. An answer's signs are those of its best alternative."""
    samples, signs_of = {True: [], False: []}, confidence.signs_of
    for rows in sets.values():
        for *texts, label in rows:
            seen = []

            def record(*arguments, seen=seen):
                seen.append(signs_of(*arguments))
                return seen[-1]

            with patch.object(confidence, "signs_of", record):
                verdict = grade(*texts)
            if seen and verdict.confidence > 0.5 and verdict.outcome != "refused":
                signs = max(seen, key=lambda each: each["score"])
                is_match = signs["score"] >= PASS
                samples[is_match].append((signs, is_match == label, 1_000 / len(rows)))
    columns = []
    for rows in samples.values():
        signs, agreed, weights = zip(*rows, strict=True)
        model = LogisticRegression(max_iter=1_000).fit([[*each.values()][1:] for each in signs], agreed, weights)
        columns.append([round(float(weight), 2) for weight in (*model.intercept_, *model.coef_[0])])
    print("WEIGHTS =", dict(zip(signs[0], zip(*columns, strict=True), strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evouna", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()
    is_held_out = not (options.fit or options.development)
    sets = {"NQ301": nq301(is_held_out)}
    if options.evouna:
        sets |= {f"EVOUNA {name}": evouna(options.evouna / f"{name}.json", is_held_out) for name in ("NQ", "TQ")}
    if options.fit:
        return fit(sets)
    sets["By kind"] = read_cases("embedded_held_out" if is_held_out else "embedded_development")
    if is_held_out:
        sets["Chatty"] = read_cases("embedded_held_out_chatty")
    for name, rows in sets.items():
        print(name, {figure: round(value, 4) for figure, value in figures(rows).items()})


if __name__ == "__main__":
    main()
