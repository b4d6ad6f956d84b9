import os

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"

from django.core.wsgi import get_wsgi_application

from eirel.runtime.interpreter import import_without

# They take 14 MB, for parts of DRF that we do not use.
import_without("rest_framework.compat", ["django.contrib.postgres", "pygments", "requests"])
ordinary_django = get_wsgi_application()

from eirel.web.bodies import MEGABYTE  # noqa: E402
from eirel.web.front import Front  # noqa: E402
from judges.grading import live  # noqa: E402

application = Front(
    ordinary_django,
    lean_urls="judges.urls",
    body_limits={"/v1/judge/batches": 64 * MEGABYTE, "/admin/files/": 1024 * MEGABYTE},
    on_startup=live.start,
    on_shutdown=live.finish_calls,
)
