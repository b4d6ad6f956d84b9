from django.urls import path, re_path

from config.openapi import views

urlpatterns = [
    re_path(r"^api/?$", views.ReferenceView.as_view(), name="api-reference"),
    path("api/schema", views.SchemaView.as_view(), name="api-schema"),
    path("tt/api/problems/<str:code>", views.ProblemTypeView.as_view()),
]
