"""The card on a judge's page that makes it better or cheaper."""

from typing import Any

from django import template

from evals.console.improving import card_of

register = template.Library()


@register.inclusion_tag("console/improving.html", takes_context=True)
def improving_card(context: template.Context) -> dict[str, Any]:
    card = card_of(context["subject"], context["version"], context["found"], is_in_use=context["row"].is_in_use)
    return card | {"csrf_token": context.get("csrf_token")}
