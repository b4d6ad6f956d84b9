// Builds the page's elements. Text only ever becomes a text node, so nothing that a user wrote can be markup.

const MAX_POOLS_SHOWN = 6;

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

const fromTree = (node) => (typeof node === "string" ? node : element(node[0], node[1], node.slice(2).map(fromTree)));

const plain = (text) => element("div", { class: "prose", dir: "auto" }, text);

// `tree` is the text's Markdown, if it has any. The page's raw switch picks which of the two is seen.
function prose({ text, tree }) {
  if (!text.trim()) return element("div", { class: "quiet" }, "(empty)");
  if (!tree) return plain(text);
  const rich = element("div", { class: "rich", dir: "auto" }, tree.map(fromTree));
  return [rich, element("div", { class: "prose raw" }, text)];
}

const block = (kind, title, ...content) => element("section", { class: kind }, element("h2", {}, title), content);

const key = (name) => name && element("kbd", { "aria-hidden": "true" }, name.toUpperCase());

const words = (metric) => metric.replaceAll("_", " ");

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function drawCard(card) {
  const titles = card.answers.length === 2 ? ["First answer (A)", "Second answer (B)"] : ["Answer"];
  const answers = card.answers.map((text, place) => block("answer", titles[place], prose(text)));
  return [
    block("question", "Question", prose(card.question)),
    ...card.context.map(drawContext),
    drawReference(card.reference),
    element("div", { class: "answers" }, answers),
    element("p", { class: "hint" }, `${card.segment} · ${card.req_id}`),
  ];
}

function drawContext({ title, entries }) {
  // A long attachment scrolls in its own box, which the keyboard must be able to reach.
  const box = element("div", { class: "scroller", tabindex: "0", role: "group", "aria-label": title });
  const drawEntry = (entry) => element("div", {}, entry.heading && element("b", {}, entry.heading), prose(entry));
  box.append(...entries.map(drawEntry));
  return block("context", title, box);
}

// Always as it was written: its lines and bars may be claims and alternatives, or code.
function drawReference(text) {
  if (!text) return block("context", "Reference", element("div", { class: "quiet" }, "There is none."));
  const rules = [text.includes("\n") && "every line is required", text.includes(" | ") && "“ | ” separates alternatives"];
  const rule = rules.filter(Boolean).join(", and ");
  return block("reference", "Reference", plain(text), rule && element("p", { class: "hint" }, `Unless it is code, ${rule}.`));
}

// For when the buttons have no room to say what they mean.
export function drawMeanings(guide) {
  const meant = guide.choices.filter((choice) => choice.meaning);
  return [
    ...drawRubrics(guide),
    ...meant.map((choice) => element("p", {}, element("b", {}, `${choice.name}: `), choice.meaning)),
    ...(guide.advice ? [element("p", { class: "hint" }, guide.advice)] : []),
  ];
}

const drawRubrics = ({ rubrics }) =>
  rubrics.map((text) => element("div", { class: "rubric scroller prose", tabindex: "0" }, text));

// The keys belong to the first metric that has no label yet.
export function drawMetrics(card, chosen) {
  const active = card.metrics.find(({ metric }) => !chosen.has(metric));
  return card.metrics.map((guide, place) => {
    const buttons = guide.choices.map((choice) => drawChoice(guide, choice, chosen, guide === active));
    const count = card.metrics.length;
    const step = count > 1 && element("span", { class: "step" }, `${place + 1} of ${count}`);
    return element(
      "section",
      { class: "panel metric", "aria-label": words(guide.metric), "aria-current": guide === active },
      element("h2", {}, guide.ask, step),
      drawRubrics(guide),
      element("div", { class: "choices" }, buttons),
      guide.range && drawNumber(guide, chosen),
      guide.advice && element("p", { class: "hint" }, guide.advice),
    );
  });
}

function drawNumber({ metric, range: [low, high] }, chosen) {
  const field = { type: "number", min: low, max: high, step: "any", required: "", value: chosen.get(metric) ?? "" };
  return element(
    "form",
    { class: "number", "data-metric": metric },
    element("label", {}, `A number from ${low} to ${high}`, element("input", field)),
    element("button", {}, "Enter"),
  );
}

function drawChoice({ metric }, choice, chosen, isActive) {
  return element(
    "button",
    {
      class: "choice",
      "data-metric": metric,
      "data-label": choice.label,
      "aria-pressed": chosen.get(metric) === choice.label,
      ...(isActive && { "aria-keyshortcuts": choice.key }),
    },
    key(choice.key),
    element("b", {}, choice.name),
    choice.meaning && element("span", {}, choice.meaning),
  );
}

// With a card, its own pools. Otherwise those that are furthest from their targets.
export function drawProgress(pools, card) {
  const isCards = (pool) => pool.segment === card.segment && card.metrics.some(({ metric }) => metric === pool.metric);
  const share = (pool) => Math.min(pool.labelled / pool.target, pool.overlap / pool.overlap_target);
  const shown = card ? pools.filter(isCards) : [...pools].sort((one, other) => share(one) - share(other));
  return shown.slice(0, MAX_POOLS_SHOWN).map((pool) =>
    element(
      "div",
      { class: "pool" },
      element("h2", {}, pool.segment, element("span", { class: "quiet" }, ` · ${words(pool.metric)}`)),
      drawBar("Items labelled", pool.labelled, pool.target),
      drawBar("By two people", pool.overlap, pool.overlap_target),
      pool.further > 0 && element("span", { class: "hint" }, `${counted(pool.further, "more label")} wanted`),
    ),
  );
}

function drawBar(title, have, need) {
  return element(
    "label",
    { class: have >= need ? "bar met" : "bar" },
    element("span", {}, title),
    element("progress", { value: have, max: need }),
    element("span", {}, `${have} of ${need}`),
  );
}
