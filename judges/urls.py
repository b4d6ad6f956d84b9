from django.urls import path

from judges import health, rubrics, views
from judges.batches import views as batches

urlpatterns = [
    path("healthz", health.HealthView.as_view()),
    path("readyz", health.ReadyView.as_view()),
    path("v1/judge/eval", views.EvalView.as_view()),
    path("v1/judge/multi", views.MultiView.as_view()),
    path("v1/judge/pairwise", views.PairwiseView.as_view()),
    path("v1/judge/task", views.TaskView.as_view()),
    path("v1/judge/eval/composite", views.CompositeView.as_view()),
    path("v1/judge/rubric/<str:name>", views.RubricView.as_view()),
    path("v1/judge/batches", batches.SubmitView.as_view()),
    path("v1/judge/batches/<str:id>", batches.StatusView.as_view()),
    path("v1/judge/batches/<str:id>/results", batches.ResultsView.as_view()),
    path("v1/judge/batches/<str:id>/cancel", batches.CancelView.as_view()),
    path("v1/judge/batches/<str:id>/retry", batches.RetryView.as_view()),
    path("v1/judge/batches/<str:id>/feedback", batches.FeedbackView.as_view()),
    path("tt/api/v1/evals/rubrics", rubrics.RubricsView.as_view()),
]
