from django.contrib import admin
from django.urls import include, path

import config.celery  # noqa: F401  (views send wake-ups through this app)
from evals.api.prometheus import MetricsView

admin.autodiscover()

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("annotation.pages.urls")),
    path("", include("config.openapi.urls")),
    path("", include("judges.urls")),
    path("metrics", MetricsView.as_view()),
    path("tt/api/v1/", include("annotation.urls")),
    path("tt/api/v1/", include("evals.urls")),
]

handler400 = "eirel.web.errors.bad_request"
handler404 = "eirel.web.errors.not_found"
handler500 = "eirel.web.errors.server_error"
