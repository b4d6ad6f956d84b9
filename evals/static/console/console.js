// Conveniences only: every page works without them.
"use strict";

for (const menu of document.querySelectorAll(".filters select")) {
  menu.addEventListener("change", () => menu.form.requestSubmit());
}

for (const button of document.querySelectorAll("[data-copies]")) {
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copies);
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      // Plain HTTP has no clipboard, except on loopback.
      button.textContent = "Selected: now copy it";
    }
  });
}

// On a narrow screen the menu is a strip, and the current page may be off its end.
const strip = document.querySelector(".menu");
const current = strip?.querySelector("[aria-current]");
if (current) strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.clientWidth) / 2;

// A phone has no room for a list's headings, so each cell carries its own.
for (const table of document.querySelectorAll(".flush table:not([class]):has(thead)")) {
  const names = [...table.tHead.rows[0].cells].map((heading) => heading.textContent.trim());
  for (const cell of table.querySelectorAll("tbody tr > *")) {
    if (cell.textContent.trim()) cell.dataset.name = names[cell.cellIndex];
  }
  table.classList.add("named");
}
