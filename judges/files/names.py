"""The names that people and their tools give to our columns."""

ANSWERS = (
    *("output", "response", "completion", "prediction", "actual_output"),
    *("model_output", "model_answer", "model_response", "generated_answer"),
)
USUAL_NAMES = {
    "item_id": ("req_id", "id", "trace_id"),
    "question": ("input", "query", "prompt", "user_input", "instruction"),
    "answer": ANSWERS,
    "answer_a": ("response_a", "output_a", "completion_a"),
    "answer_b": ("response_b", "output_b", "completion_b"),
    "expected_answer": (
        *("reference", "target", "ground_truth", "references", "reference_answer", "ground_truths"),
        *("expected", "expected_output", "gold", "gold_answer", "correct_answer"),
    ),
    "contexts": ("retrieved_contexts", "retrieval_context", "context"),
    "messages": ("conversation", "conversations"),
    "case": ("case_id",),
    "at": ("timestamp", "created_at", "date"),
    "annotator": (
        "rater",
        "labeler",
        "labeller",
        "reviewer",
        "worker_id",
        "annotator_name",
        "annotator_id",
        "rater_id",
    ),
    "label": ("human_label",),
    "note": ("notes",),
    "metric": ("dimension", "aspect", "criterion"),
    "judge": ("judge_id", "judge_name", "scorer", "grader"),
    "verdict": ("judge_label",),
    "model": ("judge_model",),
    "cost_usd": ("cost",),
}
# Beside an item's text, `model` is the system that wrote it. Without any, `user` can only be who labelled it.
BESIDE_TEXT = {"candidate": ("model", "model_name"), "run": ("epoch",)}
WITHOUT_TEXT = {"annotator": ("user", "user_id")}
# These could be a person's word or a judge's, so they are read only where the file says whose.
RATINGS = ("rating", "grade", "winner", "preference")
# Other files use these words for things of their own, such as `split` for train or test.
ONLY_IN_EXPORTS = frozenset({"source", "purpose", "split", "calls", "failure", "votes", "reused"})
# To lose one of these would change the result, and no rule turns it into our column.
LOOKALIKES = {"swapped": "order", "swap": "order"}
# Only judges have these.
SIGNS_OF_VERDICTS = ("judge", *USUAL_NAMES["judge"], "judge_model", "prompt_sha", "eval_ver", "cost_usd", "confidence")
WHOSE = frozenset({"annotator", *USUAL_NAMES["annotator"], "judge", *USUAL_NAMES["judge"]})
RAGAS_INPUTS = frozenset({"user_input", "retrieved_contexts", "contexts"})
RAGAS_SCORES = frozenset(
    {
        *("faithfulness", "faithfulness_with_hhem", "answer_relevancy", "answer_correctness", "answer_similarity"),
        *("semantic_similarity", "factual_correctness", "context_precision", "context_recall", "context_utilization"),
        *("context_entity_recall", "context_relevancy", "noise_sensitivity", "summary_score", "topic_adherence"),
        *("llm_context_precision_with_reference", "llm_context_precision_without_reference", "non_llm_context_recall"),
        *("non_llm_context_precision_with_reference", "id_based_context_precision", "id_based_context_recall"),
        *("nv_accuracy", "nv_context_relevance", "nv_response_groundedness", "agent_goal_accuracy", "tool_call_f1"),
        *("tool_call_accuracy", "exact_match", "string_present", "non_llm_string_similarity", "bleu_score"),
        *("rouge_score", "chrf_score"),
    }
)
