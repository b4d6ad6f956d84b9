from django.contrib.admin import apps


class ConsoleConfig(apps.SimpleAdminConfig):
    """The URLs load the admin's modules, so that commands need not."""

    default_site = "config.admin_site.Console"
