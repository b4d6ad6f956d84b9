// The labelling page: turns keys and clicks into labels, and keeps the screen in step. No key waits on the network.

import { counted, drawCard, drawMeanings, drawMetrics, drawProgress } from "./draw.js";
import { Hand } from "./hand.js";
import { Outbox } from "./outbox.js";

const MAX_UNDO = 100;
const MARGIN_PIXELS = 20;
const NARROW = matchMedia("(max-width: 60rem)");

const byId = (id) => document.getElementById(id);
const [desk, note] = [byId("desk"), byId("note")];
const { annotator, withdrawn } = desk.dataset;

const outbox = new Outbox(annotator, () => {
  if (!outbox.failure) hand.refresh();
  show();
});
const hand = new Hand(desk.dataset, outbox, show);

// The card on the screen, and its labels so far. They are saved together, as nobody is offered an item twice.
let shownCard;
const chosen = new Map();
// What undo can take back, latest last.
const finished = [];
// What has been written on each item, so that leaving an item never loses it.
const notes = new Map();
let labelledCount = 0;

const activeMetric = () => shownCard?.metrics.find(({ metric }) => !chosen.has(metric));

function choose(metric, label) {
  chosen.set(metric, label);
  if (activeMetric()) return showMetrics(`Next: ${activeMetric().ask}`);
  const card = hand.take();
  save(card, (name) => ({ label: chosen.get(name), note: noteOn(card) }));
  labelledCount += 1;
  const nameOf = ({ metric, choices }) => choices.find((one) => one.label === chosen.get(metric))?.name;
  const names = card.metrics.map((guide) => nameOf(guide) ?? chosen.get(guide.metric));
  finish(card, true, `Last: ${names.join(", ")}. ${counted(labelledCount, "item")} in this sitting.`);
}

function noteOn(card) {
  // The service refuses text that no database can store.
  const written = (notes.get(card.req_id) ?? "").replaceAll("\0", "").replace(/\p{Surrogate}/gu, "\ufffd").trim();
  // A note speaks of the answers as they were shown, which its later reader cannot see.
  return written && card.shown_first ? `(${card.shown_first} was shown first.) ${written}` : written;
}

// Naming the annotator keeps a label from being credited to somebody who has signed in since.
function save(card, labelFor) {
  const shared = { req_id: card.req_id, annotator, shown_first: card.shown_first };
  const outcomes = card.metrics.map(({ metric }) => ({ ...shared, metric, ...labelFor(metric) }));
  outbox.add(card.req_id, { outcomes });
}

function finish(card, wasLabelled, message) {
  finished.push({ card, wasLabelled });
  finished.splice(0, finished.length - MAX_UNDO);
  byId("last").textContent = message;
  show();
}

const actions = {
  skip() {
    if (!shownCard) return;
    const card = hand.take();
    outbox.add(card.req_id, { skips: [{ req_id: card.req_id, note: noteOn(card) }] });
    finish(card, false, "Skipped.");
  },
  undo() {
    if (chosen.size) {
      chosen.delete([...chosen.keys()].at(-1));
      return showMetrics(`Again: ${activeMetric().ask}`);
    }
    const last = finished.pop();
    if (!last) return;
    if (last.wasLabelled) {
      save(last.card, () => ({ label: withdrawn }));
      labelledCount -= 1;
    } else {
      outbox.add(last.card.req_id, { unskips: [last.card.req_id] });
    }
    hand.putBack(last.card);
    byId("last").textContent = last.wasLabelled ? "Your label is withdrawn. Label the item again." : "Skip undone.";
    show();
  },
  raw() {
    byId("raw").setAttribute("aria-pressed", desk.classList.toggle("is-raw"));
  },
  retry: () => outbox.retry(),
  discard: () => outbox.discardRefused(),
  unskip: () => hand.unskip(),
  takeBack: () => hand.takeBack(),
};

function show() {
  if (hand.failure?.code === "feature_absent") return location.reload();
  if (hand.cards[0] !== shownCard) showCard(hand.cards[0]);
  const standstill = hand.standstill ?? (hand.failure || outbox.failure ? "unreachable" : "loading");
  for (const section of byId("standstill").children) section.hidden = section.dataset.standstill !== standstill;
  byId("progress").replaceChildren(...drawProgress(hand.progress, shownCard));
  byId("progress").hidden = !byId("progress").children.length;
  byId("undo").disabled = !chosen.size && !finished.length;
  showSaving();
  fitControls();
}

function showCard(card) {
  shownCard = card;
  chosen.clear();
  note.value = notes.get(card?.req_id) ?? "";
  byId("card").replaceChildren(...(card ? drawCard(card) : []));
  byId("card").dataset.reqId = card?.req_id ?? "";
  byId("card").hidden = byId("note-box").hidden = byId("skip").disabled = !card;
  byId("standstill").hidden = Boolean(card);
  byId("raw").hidden = !desk.querySelector(".rich");
  scrollTo(0, 0);
  showMetrics();
}

function showMetrics(message) {
  // Focus on an element that is about to go would fall back to the top of the page.
  if (document.activeElement.tagName !== "SELECT") desk.focus({ preventScroll: true });
  byId("metrics").replaceChildren(...(shownCard ? drawMetrics(shownCard, chosen) : []));
  byId("meanings").replaceChildren(...(activeMetric() ? drawMeanings(activeMetric()) : []));
  byId("undo").disabled = !chosen.size && !finished.length;
  if (message) byId("last").textContent = message;
  fitControls();
}

// Every label, Skip and Undo stay in sight. Where that leaves no room for the meanings, they go under the item.
function fitControls() {
  desk.classList.remove("is-compact");
  const overflows = desk.offsetTop + byId("controls").scrollHeight + MARGIN_PIXELS > innerHeight;
  desk.classList.toggle("is-compact", overflows || NARROW.matches);
}

function showSaving() {
  const { failure, refusals, unsavedCount } = outbox;
  const isSignedOut = Boolean(failure?.needsSignIn || hand.failure?.needsSignIn);
  byId("signed-out").hidden = !isSignedOut;
  byId("save-failed").hidden = isSignedOut || !failure || !unsavedCount;
  byId("save-refused").hidden = !refusals.length;
  const place = outbox.isDurable ? "in this browser" : "on this page only, so leave it open";
  write("[data-unsaved]", unsavedCount ? `Your labels on ${counted(unsavedCount, "item")} are kept ${place}.` : "");
  write("#save-failed [data-reason]", failure?.message ?? "");
  const refused = `Your labels on ${counted(refusals.length, "item")} were refused (${refusals[0]}).`;
  write("#save-refused [data-reason]", refusals.length ? refused : "");
  write("#saving", unsavedCount ? `${unsavedCount} to save` : finished.length ? "All saved" : "");
}

// Only changes are written, or a screen reader would repeat each alert on every retry.
function write(selector, text) {
  for (const target of document.querySelectorAll(selector)) if (target.textContent !== text) target.textContent = text;
}

function applyFilter() {
  const filter = { segment: byId("segment").value, strategy: byId("strategy").value };
  history.replaceState(null, "", `?${new URLSearchParams(filter)}`);
  document.querySelector("#signed-out a").search = new URLSearchParams({ next: location.pathname + location.search });
  byId("hard-hint").hidden = filter.strategy !== "hard_cases";
  hand.open(filter);
  show();
  desk.focus({ preventScroll: true });
}

function leave() {
  // A release that cannot get through now is left for the next visit, rather than for the lease's end.
  if (outbox.failure || hand.failure) for (const card of hand.cards) outbox.add(card.req_id);
  return hand.close(outbox.entries.map((entry) => entry.reqId));
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  // Enter stays in a note: were it to leave, the rest of the sentence would label and skip items.
  if (event.key === "Escape") return desk.focus({ preventScroll: true });
  if (event.target.matches("textarea, input")) return;
  // A held Enter would press the focused button again and again.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  // Shift is allowed, since some keyboards need it for digits.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const [key, guide] = [event.key.toLowerCase(), activeMetric()];
  if (guide?.range && /^[\d.-]$/.test(key)) return desk.querySelector("[aria-current=true] input").focus();
  const choice = guide?.choices.find((one) => one.key === key);
  const action = { s: actions.skip, u: actions.undo, r: actions.raw, n: () => note.focus() }[key];
  if (!choice && !action) return;
  // Also from a menu, which would otherwise take the key for its own.
  event.preventDefault();
  desk.focus({ preventScroll: true });
  if (choice) choose(guide.metric, choice.label);
  else action();
});

document.addEventListener("click", (event) => {
  // The second half of a double click would act on an item that nobody has read.
  if (event.detail > 1) return;
  const { action, metric, label } = event.target.closest("button")?.dataset ?? {};
  if (action) actions[action]();
  else if (metric) choose(metric, label);
});

byId("metrics").addEventListener("submit", (event) => {
  event.preventDefault();
  choose(event.target.dataset.metric, String(event.target.querySelector("input").valueAsNumber));
});

note.addEventListener("input", () => notes.set(shownCard.req_id, note.value));
addEventListener("resize", fitControls);
byId("segment").addEventListener("change", applyFilter);
byId("strategy").addEventListener("change", applyFilter);

// Saving and releasing need the session, so they come first.
byId("sign-out").addEventListener("submit", async (event) => {
  event.preventDefault();
  await Promise.all([leave(), outbox.flush()]);
  event.target.submit();
});

addEventListener("online", () => outbox.flush());
addEventListener("beforeunload", (event) => outbox.isDurable || event.preventDefault());
addEventListener("pagehide", leave);
addEventListener("pageshow", (event) => event.persisted && applyFilter());

applyFilter();
if (!outbox.isSettled) outbox.flush();
