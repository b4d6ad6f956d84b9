from eirel_client import documents as api


def assert_not_worse(versus: api.VersusWithCases) -> None:
    """Takes what `versus` returns, and passes only on `pass`: what is undecided has not been shown to be no worse."""
    __tracebackhide__ = True  # pytest then points at the test's own line.
    if versus["decision"] != "pass":
        raise AssertionError("\n".join(_explained(versus)))


def _explained(versus: api.VersusWithCases) -> list[str]:
    finding = "is worse than" if versus["decision"] == "fail" else "has not been shown to be as good as"
    lines = [f"{versus['candidate']} {finding} {versus['baseline']}, on {versus['cases']:,} cases."]
    if difference := versus["difference"]:
        figure = "{value:+.3f} (95%: {low:+.3f} to {high:+.3f})".format_map(difference)
        lines.append(f"The corrected difference is {figure}. To pass, all of that must be above {-versus['margin']:g}.")
    if refusal := versus.get("refusal"):
        lines.append(refusal)
    if versus["labels_needed"]:
        lines.append(f"About {versus['labels_needed']:,} more labels would settle it: `ask_for_labels` asks for them.")
    elif versus["cases_needed"]:
        lines.append(f"Labels cannot settle it. Run about {versus['cases_needed']:,} more cases through both.")
    return lines
