from evals.models.standing import AnchorSet, Event, Look, Run, Standing, Webhook

__all__ = ["AnchorSet", "Event", "Look", "Run", "Standing", "Webhook"]
