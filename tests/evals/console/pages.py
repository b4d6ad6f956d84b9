"""The address of every page."""

from django.contrib import admin
from django.urls import reverse

from config.admin_site import MENU

MENU_PAGES = [reverse(f"admin:{name}") for entries in MENU.values() for name in entries.values()]
FORMS = ["/admin/eirel/user/add/", "/admin/eirel/token/add/", "/admin/judges/rubric/add/", "/admin/password_change/"]


def page_of(row, page="change"):
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_{page}", args=[admin.utils.quote(row.pk)])


def every_page(subject_id):
    """By a name that is the same whatever the rows' keys are."""
    return {
        **{path: path for path in MENU_PAGES + FORMS},
        **{model.__name__: page_of(model.objects.order_by("pk").first()) for model in admin.site._registry},
        "subject": f"/admin/subjects/{subject_id}/",
        "differences": "/admin/annotators/differences/",
        "anchors": f"/admin/subjects/{subject_id}/anchors/",
        "disagreements": f"/admin/subjects/{subject_id}/disagreements/",
    }


def text_of(response, status=200):
    assert response.status_code == status
    return response.content.decode()
