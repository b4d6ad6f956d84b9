"""One real server for these tests, with a ledger that holds a case of everything."""

import json
from dataclasses import dataclass, field

from tests.config.api.contract import Operation
from tests.rig.provider import Provider, error, verdict
from tests.rig.servers import wait_for
from tests.rig.service import API, Service, eval_request, pair_request

OPEN_ADDRESS = "127.0.0.2"
SETTINGS = {
    "EIREL_OPEN_NETWORKS": OPEN_ADDRESS,
    "EIREL_VALIDATE_EVERY_SECONDS": 2,
    "EIREL_ANCHOR_EVERY_SECONDS": 2,
    "EIREL_ANCHOR_SIZE": 2,
}
# It is in every stored question, answer, reference, note and reason, and nowhere else.
CANARY = "xyzzyplugh"
RIGHT, WRONG, REJECTED = (f"{word} {CANARY}" for word in ("right", "wrong", "rejected"))
RUBRIC, VERDICTS = (Operation("POST", f"{API}/evals/{name}").example for name in ("rubrics", "verdicts"))
CSRF_SECRET = "c" * 32
CATEGORIES = (
    "user_goal_satisfaction practical_usefulness completeness clarity_structure tone conciseness confidence_calibration"
)

# One process makes them all, as each command takes a second to start.
MAKE_CREDENTIALS = """
import json
from datetime import timedelta
from django.test import Client
from django.utils import timezone
from eirel.models import SCOPES, Role, Token, User
from eirel.accounts.tokens import issue_token

def token(user, role="admin", **options):
    return issue_token(user, role, actor="test", **options)

users = {role: User.objects.create(username=f"api-{role}", role=role) for role in Role.values}
leaver, lowered = (User.objects.create(username=name, role="admin") for name in ("leaver", "lowered"))
admin = users["admin"]
tokens = {role: token(user, role) for role, user in users.items()}
tokens |= {f"without {scope}": token(admin, scopes=set(SCOPES) - {scope}) for scope in SCOPES}
tokens |= {
    "admin as annotator": token(admin, "annotator"),
    "admin only labelling": token(admin, scopes=["quality:write"]),
    "expired": token(admin, expires_at=timezone.now() - timedelta(seconds=1)),
    "revoked": token(admin),
    "deactivated": token(leaver),
    "lowered to viewer": token(lowered),
}
Token.objects.filter(key=tokens["revoked"].split("_")[1]).update(revoked_at=timezone.now())
sessions = {}
for name, user in (users | {"deactivated": leaver}).items():
    client = Client()
    client.force_login(user)
    sessions[name] = client.session.session_key
leaver.is_active, lowered.role = False, "viewer"
leaver.save(), lowered.save()
print(json.dumps({"tokens": tokens, "sessions": sessions}))
"""


def judge_by_the_answer(request):
    answer = request.data("answer") or request.data("answer_a")
    if answer == REJECTED:
        return error(400)
    marks = {name: {"A": 4, "B": 2} for name in CATEGORIES.split()}
    if answer == WRONG:
        return verdict(outcome="wrong", failure_mode="wrong_fact", winner="B", reason=CANARY, category_scores=marks)
    return verdict(reason=CANARY)


@dataclass
class World:
    service: Service
    provider: Provider
    subjects: dict = field(default_factory=dict)
    batches: dict = field(default_factory=dict)

    def start(self):
        self.provider.respond = judge_by_the_answer
        self.http = self.service.http
        self.service.serve()
        credentials = json.loads(self.service.run("shell", "--no-imports", "-c", MAKE_CREDENTIALS).stdout)
        self.tokens, self.sessions = credentials["tokens"], credentials["sessions"]
        self.post(f"{API}/evals/rubrics", RUBRIC)
        self.post(f"{API}/evals/verdicts", VERDICTS)
        self._submit_batches()
        self._make_subjects()
        self.service.wait_until_ready()
        for batch in self.batches.values():
            wait_for(lambda batch=batch: self.get(f"/v1/judge/batches/{batch}")["status"] == "done", what="a batch")
        self.version = next(each["id"] for each in self.get(f"{API}/evals/versions")["versions"] if each["in_use"])
        self.ids = {
            "id": self.batches["task"],
            "name": RUBRIC["name"],
            "subject": self.subjects["promoted"],
        }

    def address(self, path, ids=None):
        """The path, about things that exist. Its `{id}` is a batch's unless it is under another kind of thing."""
        own = {"id": self.version} if "/versions/" in path else {}
        return path.format_map(self.ids | own | (ids or {}))

    def token(self, name="admin"):
        return {"Authorization": f"Bearer {self.tokens[name]}"}

    def session(self, name, csrf=CSRF_SECRET):
        cookie = {"Cookie": f"sessionid={self.sessions[name]}; csrftoken={CSRF_SECRET}"}
        return cookie | ({"X-CSRFToken": csrf} if csrf else {})

    def get(self, path):
        response = self.http.get(path, headers=self.token())
        assert response.is_success, response.text
        return response.json()

    def post(self, path, body=None):
        return self.service.post(path, body, self.token())

    def _submit_batches(self):
        answers = (RIGHT, WRONG, REJECTED)
        singles = [eval_request(answer, CANARY, CANARY, item_id=answer[:5], candidate="miner-2") for answer in answers]
        pairs = [pair_request(answer, RIGHT, CANARY) for answer in answers]
        for role in ("eval", "multi", "task", "pairwise", RUBRIC["name"]):
            items = pairs if role == "pairwise" else singles
            self.batches[role] = self.post("/v1/judge/batches", {"role": role, "items": items})["id"]

    def _make_subjects(self):
        answers = [(RIGHT, WRONG), (WRONG, RIGHT)] * 30
        questions = [f"{CANARY} {number}" for number in range(60)]
        singles, pairs = [], []
        for question, (first, second) in zip(questions, answers, strict=True):
            singles.append(self.post("/v1/judge/eval", eval_request(first, question, CANARY, segment="gold")))
            pairs.append(self.post("/v1/judge/pairwise", pair_request(first, second, question, swap=True)))
            for name in ("v1", "v2"):
                self.post("/v1/judge/eval", eval_request(first, question, CANARY, segment="gold", candidate=name))
        self.subjects |= {"promoted": singles[0]["subject_ids"][0], "pairwise": pairs[0]["subject_ids"][0]}
        items, truth = [single["req_id"] for single in singles], ["correct", "wrong"] * 29 + ["correct"] * 2
        self._label(items, truth)
        self._label([pair["req_id"] for pair in pairs], ["A", "B"] * 30)
        guesses = ["correct"] * 30 + ["wrong"] * 30
        for name, labels in (("refused", guesses), ("demoted", truth), ("demoted", guesses)):
            rows = [{"req_id": item, "judge": name, "label": label} for item, label in zip(items, labels, strict=True)]
            assert self.post(f"{API}/evals/verdicts", {"verdicts": rows})["rejected"] == []
            observed = (reading["subject"] for reading in self.get(f"{API}/evals/judges")["subjects"])
            self.subjects[name] = next(subject["id"] for subject in observed if subject["judge_id"] == name)
            self.post(f"{API}/evals/judges/{self.subjects[name]}/validate")
        for name in ("promoted", "pairwise"):
            self.post(f"{API}/evals/judges/{self.subjects[name]}/validate")

    def _label(self, items, labels):
        rows = [
            {"req_id": item, "label": label, "annotator": name, "note": CANARY}
            for name in ("first", "second")
            for item, label in zip(items, labels, strict=True)
        ]
        assert self.post(f"{API}/outcomes", {"outcomes": rows})["rejected"] == []
