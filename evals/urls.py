from django.urls import path

from evals.api import decisions, views

urlpatterns = [
    path("evals/judges", views.JudgesView.as_view()),
    path("evals/judges/<str:subject>/history", views.HistoryView.as_view()),
    path("evals/judges/<str:subject>/estimate", decisions.EstimateView.as_view()),
    path("evals/judges/<str:subject>/trend", decisions.TrendView.as_view()),
    path("evals/judges/<str:subject>/ranking", decisions.RankingView.as_view()),
    path("evals/judges/<str:subject>/versus", decisions.VersusView.as_view()),
    path("evals/judges/<str:subject>/ask", decisions.AskView.as_view()),
    path("evals/judges/<str:subject>/disagreements", views.DisagreementsView.as_view()),
    path("evals/judges/<str:subject>/validate", views.ValidateView.as_view()),
    path("evals/verdicts", views.VerdictsView.as_view()),
]
