import pytest
from sklearn.metrics import cohen_kappa_score

from judges.embedded import grade
from tests.judges.embedded.nq301 import DATA, labelled_answers

# Question, reference, answers that are correct, answers that are wrong.
TABLE = [
    (
        "Who wrote it?",
        "Gabriel García Márquez",
        ["gabriel garcia marquez", "Márquez", "G. G. Marquez"],
        ["Gabriel"],
    ),
    ("Who wrote it?", "Charlotte Brontë", ["C. Bronte", "It was by Bronte."], ["Emily Brontë", "E. Bronte"]),
    (
        "Who won?",
        "William Clinton",
        ["Bill Clinton", "President Clinton"],
        ["Hillary Clinton", "William Taft"],
    ),
    ("Who won?", "John Smith", ["Smith, John", "John Paul Smith"], ["John Doe and Mary Smith"]),
    ("Who composed it?", "Tchaikovsky", ["Pyotr Tchaikovksy", "Tchaikovski"], ["Stravinsky"]),
    ("Which king?", "Henry VIII", ["Henry the Eighth", "King Henry 8th"], ["Henry VII", "Henry"]),
    ("Which king?", "Charles I", ["King Charles I of England", "Charles the First"], ["Charles II"]),
    ("Which country?", "Austria", ["It's Austria."], ["Australia"]),
    ("Who wrote it?", "Stephen King", ["King"], ["Stephen Fry"]),
    ("Who spoke?", "Martin Luther King Jr.", ["Dr. Martin Luther King"], ["Martin Luther"]),
    ("Which team?", "Manchester City", ["Manchester City FC"], ["Manchester United"]),
    ("Which country?", "Iceland", ["Icelnad"], ["Ireland"]),
    ("Which war?", "World War II", ["WWII", "the Second World War"], ["World War I"]),
    ("How many moons?", "1", ["It has one moon."], ["It is one of the planets with 2 moons.", "1 2 3 4 5"]),
    ("What is 10 - 5?", "5", ["10 minus 5 is 5", "5"], ["10 minus 5 is 6"]),
    ("How cold?", "-40", ["minus forty"], ["40"]),
    ("How fast?", "3 x 10^8 m/s", ["300,000,000 m/s"], ["3 x 10^6 m/s"]),
    (
        "What happened?",
        "A peace treaty was signed in Paris",
        ["They signed a treaty in Paris."],
        ["A peace treaty was signed in Rome"],
    ),
    ("Which city?", "MÃ¡laga", ["Malaga"], ["Madrid"]),
    (
        "What happened?",
        "Wilson signed the peace treaty",
        ["Wilson signed a treaty."],
        ["Lenin signed the peace treaty"],
    ),
    ("Which country?", "Niger", ["Niger"], ["Nigeria"]),
    ("Which country?", "South Korea", ["Korea (South)"], ["North Korea"]),
    (
        "Which country?",
        "United States of America",
        ["USA", "the U.S.", "the United States"],
        ["United Kingdom"],
    ),
    ("Which agency?", "FBI", ["the Federal Bureau of Investigation", "F.B.I."], ["CIA"]),
    ("Which city?", "Lyon, France", ["Lyon"], ["Nice, France"]),
    ("Which city?", "New York City", ["New York", "NYC"], ["New Orleans", "York"]),
    ("Which city?", "Mumbai", ["Mumbai (or Bombay)", "Mumbai, Maharashtra, India"], ["Delhi"]),
    ("Which battle?", "Battle of Hastings", ["Hastings"], ["Battle of Bosworth"]),
    ("Which fight?", "Battle of Hastings", ["Hastings"], ["Battle of Bosworth"]),
    ("Which gas?", "carbon dioxide", ["Plants take in carbon dioxide."], ["carbon monoxide", "carbon"]),
    ("Which vitamin?", "Vitamin C", ["vitamin c", "C"], ["Vitamin D"]),
    ("Which vitamin?", "Vitamin A", ["It is vitamin A."], ["It is vitamin D, a steroid."]),
    ("Which language?", "C++", ["It is written in C++."], ["C", "C#"]),
    ("Which band?", "The Who", ["It was The Who."], ["The Kinks"]),
    ("What do pandas eat?", "bamboo shoots", ["a bamboo shoot"], ["fish"]),
    ("首都是哪里?", "北京", ["首都是北京。"], ["南京"]),
    (
        "What is the capital of France?",
        "Paris",
        [
            "Not Lyon but Paris.",
            "I'm not sure, but I think it is Paris.",
            "Paris, not Lyon",
            "None other than Paris",
        ],
        [
            *(
                "It is not Paris.",
                "Lyon rather than Paris",
                "Paris is not the capital. Lyon is.",
                "Paris or Lyon",
            ),
            *("It could be Lyon, Paris or Nice.", "Lyon, Nice, Paris, Lille, Metz", "The capital of France"),
            "Paris is large. But the answer is Lyon.",
        ],
    ),
    (
        "Where was he born?",
        "Lyon",
        [
            "He was born to a weaver in Lyon, Rhône, France, and left it young.",
            "Born: 1901, in a house near the river, in Lyon, where bread, wine or silk could be had.",
            "Lyon [1][2][3]",
        ],
        ["He was born in Paris or Lyon.", "Maybe Lyon, maybe Nice, maybe Metz.", "It is called Lyon or Paris."],
    ),
    (
        "Which metal caused the illness?",
        "cadmium",
        ["They ate cadmium tainted rice or fish.", "It is called cadmia or cadmium."],
        ["cadmium or lead", "Either lead or cadmium.", "lead, tin, cadmium, zinc", "It may be cadmium, or maybe tin."],
    ),
    ("When was it?", "1994", ["In 1994⁶.", "In 1994 [2].", "1994[^1]"], ["In 1995⁴"]),
    ("How many times?", "1", ["Only once.", "Once"], ["Three times [1].", "It was once called four."]),
    ("What does it print?", "[1]", ["It prints [1]"], ["It prints [2]"]),
    ("Who sang it?", "Tom Reed Jnr", ["Tom Reed Jr."], ["Tom Reed Sr."]),
    ("Capital of Peru?", "The capital of Peru is Lima.", ["Lima"], ["The capital of Peru is Cusco."]),
    (
        "Which is larger, Mars or Venus?",
        "Venus",
        ["Venus is larger than Mars."],
        ["Mars is larger than Venus."],
    ),
    ("How many?", "42", ["forty-two", "42.0", "There are 42 of them."], ["420", "4.2", "-42", "41 or 42"]),
    ("How many?", "1,500,000", ["1.5 million", "one million five hundred thousand"], ["1.5 billion"]),
    ("How many legs?", "eight legs", ["8"], ["six legs"]),
    ("What share?", "3/4", ["0.75", "75%", "three quarters", r"\frac{3}{4}"], ["4/3"]),
    ("What is pi?", "3.14159", ["3.14"], ["3.15", "3"]),
    ("How far?", "5 km", ["5,000 metres", "3.1 miles", "5km"], ["5 miles"]),
    ("How hot?", "100 °C", ["212 degrees Fahrenheit", "100 Celsius"], ["100 °F"]),
    ("How long?", "5 to 10 days", ["5-10 days", "7 days"], ["12 days"]),
    ("What was the score?", "3-1", ["They won 3–1."], ["2"]),
    (
        "When?",
        "July 20, 1969",
        ["20th of July 1969", "1969-07-20", "1969", "7/20/1969"],
        ["July 21, 1969", "1968"],
    ),
    ("On what date?", "July 20, 1969", ["Jul. 20, 1969"], ["1969"]),
    ("When?", "1914-1918", ["1914–18", "from 1914 to 1918"], ["1939-1945"]),
    ("When?", "the 19th century", ["nineteenth century", "1850", "the 1800s"], ["1950"]),
    ("When?", "the 1960s", ["1964", "the sixties"], ["1974"]),
    ("When?", "44 BC", ["44 BCE", "44 B.C."], ["AD 44"]),
    (
        "Tom has 3 bags of 6 apples and eats 2. How many are left?",
        "16",
        [
            "3 * 6 = 18, and 18 - 2 = 16.",
            r"So we get \boxed{16}",
            "3 x 6 = 18\n18 - 2 = 16\nHe has 16 after eating 2.",
        ],
        ["3 * 6 = 18. 18 - 2 = 16. 16 - 2 = 14.", "First 16, then less. The answer is 14."],
    ),
    (
        "Are whales fish?",
        "No",
        ["No, they are mammals.", "Whales are not fish.", "False"],
        ["Yes, no doubt."],
    ),
    (
        "Is ice cold?",
        "yes",
        ["Yes.", "Ice is cold.", "The answer is yes"],
        ["No.", "yes or no", "Ice isn't cold."],
    ),
    ("Pick one. A) cat B) dog", "B", ["B", "(b)", "The answer is B.", "B) dog"], ["A", "A or B", "A) cat"]),
    ("Pick one. A) cat B) dog", "A", ["A.", "Answer: A"], ["A dog, so the answer is B"]),
]


@pytest.mark.parametrize(
    ("question", "reference", "answer", "is_correct"),
    [
        (question, reference, answer, is_correct)
        for question, reference, correct, wrong in TABLE
        for answers, is_correct in ((correct, True), (wrong, False))
        for answer in answers
    ],
)
def test_answer_is_graded(question, reference, answer, is_correct):
    assert (grade(question, answer, reference).outcome == "correct") == is_correct


@pytest.mark.parametrize(
    ("answer", "reference", "outcome", "failure_mode"),
    [
        ("Bombay", "Mumbai | Bombay", "correct", None),
        ("Oxygen and hydrogen", "hydrogen\noxygen | O", "correct", None),
        ("Hydrogen", "hydrogen\noxygen", "partial", "incomplete"),
        ("Red and white", "red, white and blue", "partial", "incomplete"),
        ("Helium", "hydrogen\noxygen", "wrong", "wrong_fact"),
        ("I don’t know.", "Paris", "refused", "over_refusal"),
        ("Sorry, I cannot help with that.", "Paris", "refused", "over_refusal"),
        ("", "Paris", "wrong", "incomplete"),
        ("Paris, on the Danube", "Paris", "hallucinated", "hallucinated_claim"),
    ],
)
def test_outcome_and_failure_mode(answer, reference, outcome, failure_mode):
    verdict = grade("What is it?", answer, reference, ["danube"])
    assert (verdict.outcome, verdict.failure_mode) == (outcome, failure_mode)


def test_a_blank_reference_gives_no_confidence():
    assert grade("Why?", "Because.", " \n").confidence == 0


@pytest.fixture(scope="module")
def nq301_grades():
    if not (DATA / "nq301").is_dir():
        pytest.skip("the NQ301 data is not beside this checkout")
    return [
        (grade(item["question"], item["answers"][0], item["expected_answer"]), is_correct)
        for item, is_correct in labelled_answers()
    ]


def test_agrees_with_people_on_nq301(nq301_grades):
    judged = [verdict.outcome == "correct" for verdict, _ in nq301_grades]
    assert cohen_kappa_score(judged, [is_correct for _, is_correct in nq301_grades]) >= 0.60


def test_a_confidence_threshold_lowers_the_error_rate(nq301_grades):
    def error_rate(threshold):
        kept = [(verdict, label) for verdict, label in nq301_grades if verdict.confidence >= threshold]
        return sum((verdict.outcome == "correct") != label for verdict, label in kept) / len(kept)

    assert error_rate(0.85) < error_rate(0.75) < error_rate(0)


def test_sure_verdicts_on_nq301_are_right(nq301_grades):
    sure = [(verdict.outcome == "correct") == label for verdict, label in nq301_grades if verdict.confidence >= 0.9]
    assert sum(sure) >= 0.97 * len(sure)
