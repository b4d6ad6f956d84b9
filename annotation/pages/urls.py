from django.contrib.auth.views import LogoutView
from django.urls import path

from annotation.pages import accounts, labelling

urlpatterns = [
    path("", accounts.home, name="home"),
    path("sign-in/", accounts.SignInView.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("invitation/<uidb64>/<token>/", accounts.InvitationView.as_view(), name="invitation"),
    path("label/", labelling.label_page, name="label"),
    path("label/next", labelling.NextView.as_view(), name="label-next"),
    path("label/unskip", labelling.UnskipView.as_view()),
]
