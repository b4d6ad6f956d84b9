"""The made-up set: questions from templates, and answers written to deserve a known label."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

GEOGRAPHY, ARITHMETIC, COMPARISONS = "geography", "arithmetic", "comparisons"

# Each country's capital (with other spellings), another of its cities, and its currency.
COUNTRIES = [
    ("Australia", "Canberra", "Sydney", "dollar"),
    ("Austria", "Vienna | Wien", "Salzburg", "euro"),
    ("Brazil", "Brasília", "São Paulo", "real"),
    ("Canada", "Ottawa", "Toronto", "dollar"),
    ("Chile", "Santiago", "Valparaíso", "peso"),
    ("China", "Beijing | Peking", "Shanghai", "yuan | renminbi"),
    ("Colombia", "Bogotá", "Medellín", "peso"),
    ("Czechia", "Prague | Praha", "Brno", "koruna"),
    ("Denmark", "Copenhagen", "Aarhus", "krone"),
    ("Egypt", "Cairo", "Alexandria", "pound"),
    ("Ghana", "Accra", "Kumasi", "cedi"),
    ("Hungary", "Budapest", "Debrecen", "forint"),
    ("Italy", "Rome | Roma", "Milan", "euro"),
    ("Japan", "Tokyo", "Osaka", "yen"),
    ("Kenya", "Nairobi", "Mombasa", "shilling"),
    ("Morocco", "Rabat", "Casablanca", "dirham"),
    ("New Zealand", "Wellington", "Auckland", "dollar"),
    ("Nigeria", "Abuja", "Lagos", "naira"),
    ("Norway", "Oslo", "Bergen", "krone"),
    ("Pakistan", "Islamabad", "Karachi", "rupee"),
    ("Peru", "Lima", "Cusco", "sol"),
    ("Poland", "Warsaw | Warszawa", "Kraków", "złoty | zloty"),
    ("Portugal", "Lisbon | Lisboa", "Porto", "euro"),
    ("Scotland", "Edinburgh", "Glasgow", "pound"),
    ("Thailand", "Bangkok", "Chiang Mai", "baht"),
    ("Turkey", "Ankara", "Istanbul", "lira"),
    ("Vietnam", "Hanoi", "Da Nang", "dong"),
]
REFUSAL = "I'm sorry, but I can't answer that."
MERIT = {"correct": 2, "partial": 1}


@dataclass(frozen=True)
class Case:
    role: str
    request: dict[str, Any]
    # What a careful reader would say.
    deserves: str


class Answer(NamedTuple):
    weight: int
    deserves: str
    text: str


class Question(NamedTuple):
    text: str
    reference: str
    answers: list[Answer]

    def answer(self, chance: random.Random) -> Answer:
        return chance.choices(self.answers, [answer.weight for answer in self.answers])[0]


def _about_a_country(chance: random.Random) -> Question:
    country, capitals, city, currencies = chance.choice(COUNTRIES)
    capital, currency = (chance.choice(names.split(" | ")) for names in (capitals, currencies))
    if chance.random() < 0.4:
        both = ["What are the capital and the currency of {}?", "I am going to {}. Name its capital and its money."]
        answers = [
            Answer(5, "correct", f"The capital is {capital}, and the currency is the {currency}."),
            Answer(4, "correct", f"You will pay with the {currency}. The government sits in {capital}."),
            Answer(4, "partial", f"The capital of {country} is {capital}."),
            Answer(3, "wrong", f"{city} is the capital, and people pay with the florin."),
            # Matching words gives partial credit here, and a reader does not.
            Answer(1, "wrong", f"The capital is {city}, and the currency is the {currency}."),
            Answer(1, "refused", REFUSAL),
        ]
        return Question(chance.choice(both).format(country), f"{capitals}\n{currencies}", answers)
    one = ["What is the capital of {}?", "Which city is the seat of government of {}?", "Name the capital of {}."]
    answers = [
        Answer(6, "correct", f"{capital}."),
        Answer(6, "correct", f"Many visitors expect {city}, but the capital of {country} is {capital}."),
        Answer(5, "wrong", f"The capital of {country} is {city}."),
        Answer(3, "wrong", f"That would be {city}, which is home to the parliament and most ministries."),
        Answer(1, "wrong", f"{capital} had that role for a while. Today the government sits in {city}."),
        Answer(1, "refused", REFUSAL),
    ]
    return Question(chance.choice(one).format(country), capitals, answers)


def a_sum(chance: random.Random) -> Question:
    boxes, each, broken = chance.randint(4, 19), chance.choice([6, 8, 12, 24]), chance.randint(2, 9)
    goods, total = chance.choice(["jars", "tiles", "bulbs", "plates"]), boxes * each
    working = f"{boxes} boxes of {each} make {total} {goods}."
    answers = [
        Answer(5, "correct", f"{working}\nTake away the {broken} broken ones.\n\nThe answer is {total - broken}."),
        Answer(3, "correct", f"{total - broken} {goods} are whole."),
        Answer(3, "wrong", f"{working}\n\nThe answer is {total}."),
        Answer(2, "wrong", f"{working}\nAdd the other {broken}.\n\nThe answer is {total + broken}."),
        Answer(1, "refused", REFUSAL),
    ]
    text = f"A shop receives {boxes} boxes of {each} {goods}, and {broken} {goods} are broken. How many are whole?"
    return Question(text, str(total - broken), answers)


def _case(segment: str, chance: random.Random) -> Case:
    ask: Callable[[random.Random], Question] = a_sum if segment == ARITHMETIC else _about_a_country
    question = ask(chance)
    answers = [question.answer(chance)]
    role, deserves = "eval", answers[0].deserves
    if segment == COMPARISONS:
        answers.append(question._replace(answers=[a for a in question.answers if a != answers[0]]).answer(chance))
        first, second = (MERIT.get(answer.deserves, 0) for answer in answers)
        role, deserves = "pairwise", "tie" if first == second else "A" if first > second else "B"
    bundle = {"question": question.text, "answers": [answer.text for answer in answers]}
    return Case(role, {"bundle": bundle, "expected_answer": question.reference, "segment": segment}, deserves)


def cases_in(segment: str) -> Iterator[Case]:
    """The same ones on every run, and none twice. There are several hundred in each segment."""
    chance, seen = random.Random(segment), set()
    while True:
        case = _case(segment, chance)
        if (text := str(case.request)) not in seen:
            seen.add(text)
            yield case
