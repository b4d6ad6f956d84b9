from django.urls import path

from judges.api import batches, health, judging, rubrics, versions

urlpatterns = [
    path("healthz", health.HealthView.as_view()),
    path("readyz", health.ReadyView.as_view()),
    path("v1/judge/eval", judging.EvalView.as_view()),
    path("v1/judge/multi", judging.MultiView.as_view()),
    path("v1/judge/pairwise", judging.PairwiseView.as_view()),
    path("v1/judge/task", judging.TaskView.as_view()),
    path("v1/judge/eval/composite", judging.CompositeView.as_view()),
    path("v1/judge/rubric/<str:name>", judging.RubricView.as_view()),
    path("v1/judge/batches", batches.SubmitView.as_view()),
    path("v1/judge/batches/<str:id>", batches.StatusView.as_view()),
    path("v1/judge/batches/<str:id>/results", batches.ResultsView.as_view()),
    path("v1/judge/batches/<str:id>/cancel", batches.CancelView.as_view()),
    path("v1/judge/batches/<str:id>/retry", batches.RetryView.as_view()),
    path("v1/judge/batches/<str:id>/feedback", batches.FeedbackView.as_view()),
    path("tt/api/v1/evals/rubrics", rubrics.RubricsView.as_view()),
    path("tt/api/v1/evals/versions", versions.VersionsView.as_view()),
    path("tt/api/v1/evals/versions/<str:id>/use", versions.UseView.as_view()),
]
