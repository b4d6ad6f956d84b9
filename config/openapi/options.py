"""drf-spectacular's settings. The project's settings import this, so it imports nothing of Django's."""

DESCRIPTION = """\
LLM judges, the labels that they are measured against, and how far each can be trusted.

- **Tokens.** `eirel-judge create_token --user NAME --role admin` prints one. Send it as `Authorization: Bearer TOKEN`.
- **Requests** are JSON. Unknown fields are ignored, and null is the same as leaving an optional field out.
- **Errors** are RFC 9457 documents with a stable `code`. An invalid field is a 422 under `/v1/judge`, \
and a 400 elsewhere.
- **Figures.** Null or absent means unmeasured, and 0 means measured at zero.
"""

SECTIONS = {
    "Judges": "Each call waits for its verdict, which is recorded in the ledger.",
    "Rubric judges": "Judges of your own, with the same ledger, queue, batches and gate.",
    "Batches": "Many items, judged in the background.",
    "Annotation": "People's labels, which judges are measured against.",
    "Evals": "How far each judge can be trusted.",
    "Decisions": "What the verdicts say about the candidates, corrected by people's labels.",
    "Health": "For probes and monitoring.",
}

OPENAPI_SETTINGS = {
    "TITLE": "eirel-judge",
    "DESCRIPTION": DESCRIPTION,
    # The API's version, as in its paths, rather than the package's.
    "VERSION": "v1",
    "OAS_VERSION": "3.1.0",
    "DEFAULT_GENERATOR_CLASS": "config.openapi.generator.Generator",
    "POSTPROCESSING_HOOKS": [],
    "APPEND_COMPONENTS": {
        "securitySchemes": {
            "bearer": {"type": "http", "scheme": "bearer", "description": "A token from `eirel-judge create_token`."}
        }
    },
}
