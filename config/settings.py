"""The only reader of the environment. docs/settings.md describes each variable."""

import os
from datetime import timedelta
from pathlib import Path

import platformdirs

from annotation.floors import Floors
from config.database import database_at
from config.environment import json_object, networks, number, switch, text, words
from config.openapi.options import OPENAPI_SETTINGS
from eirel.runtime.private_files import read_or_create_secret

# Our matrices are small. On a busy host, BLAS's threads wait ten times as long for each other as one alone would work.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# The judge

JUDGE_BASE_URL = text("EIREL_EVAL_JUDGE_BASE_URL").rstrip("/")
JUDGE_API_KEY = text("EIREL_EVAL_JUDGE_API_KEY")
JUDGE_MODEL = text("EIREL_EVAL_JUDGE_MODEL", "local-rubric-judge")
JUDGE_TIMEOUT_SECONDS = number("EIREL_EVAL_JUDGE_TIMEOUT_SECONDS", 30.0, low=0.1, high=86_400)
JUDGE_MAX_TOKENS = number("EIREL_EVAL_JUDGE_MAX_TOKENS", 2048, low=1)
JUDGE_CONCURRENCY = number("EIREL_EVAL_JUDGE_CONCURRENCY", 256, low=1, high=10_000)
JUDGE_BUDGET_TOKENS = number("EIREL_EVAL_JUDGE_BUDGET_TOKENS", 32_000, low=1)
JUDGE_EXTRA_BODY = json_object("EIREL_EVAL_JUDGE_EXTRA_BODY")
JUDGE_PANEL_MODELS = words("EIREL_EVAL_JUDGE_PANEL_MODELS")
JUDGE_PRICING_JSON = text("EIRETES_LLM_PRICING_JSON")
MIN_TURN_COST_USD = number("EIREL_EVAL_MIN_TURN_COST_USD", 0.00005)

# Labels and validation

ANNOTATION_QUEUE = switch("EIREL_ANNOTATION_QUEUE", True)
LEASE_SECONDS = number("EIREL_LEASE_SECONDS", 3600.0, low=0.1)
FRESH_LABELS_PER_WEEK = number("EIREL_FRESH_LABELS_PER_WEEK", 20, high=100_000)
CAPTURE_CONTENT = switch("EIREL_CAPTURE_CONTENT", True)
RETENTION_DAYS = number("EIREL_RETENTION_DAYS", 0.0, high=36_500)
AUTO_VALIDATE = switch("EIREL_AUTO_VALIDATE", True)
VALIDATE_EVERY_SECONDS = number("EIREL_VALIDATE_EVERY_SECONDS", 60.0, low=0.1)
FLOORS = Floors(
    judge_kappa_floor=number(
        "EIREL_VALIDATION_MIN_KAPPA", Floors.judge_kappa_floor, low=Floors.judge_kappa_floor, high=1
    )
)
REQUIRE_CERTIFIED = switch("EIREL_REQUIRE_CERTIFIED", False)
MAX_RISK = number("EIREL_MAX_RISK", 0.15, low=0.001, high=0.999)
ANCHOR_SIZE = number("EIREL_ANCHOR_SIZE", 100, high=10_000)
ANCHOR_EVERY_SECONDS = number("EIREL_ANCHOR_EVERY_SECONDS", 86_400.0, low=0.1)
BACKGROUND_BUDGET_USD = number("EIREL_BACKGROUND_BUDGET_USD", 2.0)
WEBHOOK_URL = text("EIREL_WEBHOOK_URL")
WEBHOOK_SECRET = text("EIREL_WEBHOOK_SECRET")

# Storage

DATA_DIR = Path(text("EIREL_DATA_DIR") or platformdirs.user_data_dir("eirel-judge")).expanduser().resolve()
REDIS_URL = text("EIREL_REDIS_URL")
try:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY = text("EIREL_SECRET_KEY") or read_or_create_secret(DATA_DIR / "secret_key")
except OSError as error:
    raise SystemExit(f"EIREL_DATA_DIR ({DATA_DIR}) must be a writable folder: {error.strerror}.") from None

# Each is called with what the ledger has written, inside its transaction.
LEDGER_FOLLOWERS = [
    "annotation.queue.entries.enter",
    "evals.improving.following.follow",
    "evals.improving.savings.count",
]
HEARTBEAT_SECONDS = 5
DATABASE_WAIT_SECONDS = 10
DATABASES = {"default": database_at(text("EIREL_DATABASE_URL"), DATA_DIR, DATABASE_WAIT_SECONDS)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The web server

HOST = text("EIREL_HOST", "127.0.0.1")
PORT = number("EIRETES_JUDGE_PORT", 8095, low=1, high=65_535)
ALLOWED_HOSTS = words("EIREL_ALLOWED_HOSTS", "localhost 127.0.0.1 [::1] eiretes-judge")
HTTPS = switch("EIREL_HTTPS", False)
# A proxy on this host that adds no header makes the whole internet look like loopback.
OPEN_NETWORKS = networks("EIREL_OPEN_NETWORKS", "" if HTTPS else "127.0.0.0/8 ::1")
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 31_536_000
# eirel.web.front enforces each route's own limit, which this must exceed.
DATA_UPLOAD_MAX_MEMORY_SIZE = 65 * 2**20

# Django

INSTALLED_APPS = [
    "evals",
    "annotation",
    "judges",
    "eirel",
    "config.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "eirel.web.stale_pages.EndedSessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
CSRF_FAILURE_VIEW = "annotation.pages.accounts.stale_page"
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "eirel.runtime.demo_marker.context",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "eirel.User"
AUTHENTICATION_BACKENDS = ["eirel.accounts.sign_in.ThrottledBackend"]
AXES_HANDLER = "eirel.accounts.sign_in.Throttle"
AXES_CLIENT_IP_CALLABLE = "eirel.accounts.sign_in.source"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"], "username", "ip_address"]
AXES_COOLOFF_TIME = timedelta(minutes=15)
# The audit log and the console already show sign-ins.
AXES_DISABLE_ACCESS_LOG, AXES_ENABLE_ADMIN, AXES_VERBOSE = True, False, False
# Our backend asks axes and words the refusal itself, in place of axes' own backend and middleware.
SILENCED_SYSTEM_CHECKS = ["axes.W002", "axes.W003"]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
# How long an invitation stays valid.
PASSWORD_RESET_TIMEOUT = 7 * 86_400
AUTH_PASSWORD_VALIDATORS = [
    *(
        {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
        for name in ("MinimumLength", "CommonPassword", "NumericPassword")
    ),
    {"NAME": "eirel.accounts.first_admin.PasswordFileKeeper"},
]
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "eirel.web.access.BearerAuthentication",
        "eirel.web.access.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["eirel.web.access.HasScopes"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "eirel.web.errors.handle_api_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = OPENAPI_SETTINGS
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"request_id": {"()": "eirel.values.request_ids.RequestIdFilter"}},
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s [%(request_id)s] %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line", "filters": ["request_id"]}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": "INFO"} for name in ("eirel", "judges", "annotation", "evals")},
        "axes": {"level": "ERROR"},
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
