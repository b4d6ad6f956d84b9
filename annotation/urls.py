from django.urls import path

from annotation.api import views

urlpatterns = [
    path("evals/annotation-queue/claim", views.ClaimView.as_view()),
    path("evals/annotation-queue/release", views.ReleaseView.as_view()),
    path("evals/annotation-queue/skip", views.SkipView.as_view()),
    path("outcomes", views.OutcomesView.as_view()),
]
