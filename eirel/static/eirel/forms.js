// For every page with a form. The server acts once whatever is sent; this keeps the first answer on the screen.
"use strict";

{
  // Long enough for a double click, and short enough that a sending which was stopped can be made again.
  const PAUSE_MS = 3000;
  let sentAt = -Infinity;

  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
    if (event.timeStamp - sentAt < PAUSE_MS) event.preventDefault();
    else sentAt = event.timeStamp;
  });

  // Signing in changes the CSRF token. Signing in or out from an older tab should work all the same.
  addEventListener("formdata", (event) => {
    const current = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
    if (current && "anySession" in event.target.dataset) event.formData.set("csrfmiddlewaretoken", current);
  }, true);
}
