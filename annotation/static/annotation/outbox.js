// Labels on their way to the service. Each is written to this browser's storage first, is sent in its turn,
// and is forgotten only once the service has accepted it. Sending one twice changes nothing.

import { release, retryDelay, skip, submit, unskip } from "./api.js";

export class Outbox {
  // Why the latest attempt failed, until one succeeds.
  failure = null;
  #prefix;
  #onChange;
  // Entries that storage would not take, because it is full or switched off.
  #inMemory = new Map();
  // For each item whose labels the service has refused, its reason. Other items go on without it.
  #refusals = new Map();
  #sending = null;
  #failures = 0;
  #timer;

  constructor(annotator, onChange) {
    this.#prefix = `eirel-judge:outbox:${annotator}:`;
    this.#onChange = onChange;
  }

  // Oldest first. Each has a key of its own, so that two tabs cannot overwrite each other's.
  get entries() {
    const stored = attempt(() => Object.entries(localStorage)) ?? [];
    return [...stored.filter(([key]) => key.startsWith(this.#prefix)), ...this.#inMemory]
      .sort(([one], [other]) => (one < other ? -1 : 1))
      .map(([key, text]) => ({ key, ...JSON.parse(text) }));
  }

  get unsavedCount() {
    return new Set(this.entries.filter((entry) => entry.outcomes || entry.skips).map((entry) => entry.reqId)).size;
  }

  get refusals() {
    return [...this.#refusals.values()];
  }

  get isDurable() {
    return this.#inMemory.size === 0;
  }

  get isSettled() {
    return !this.#next();
  }

  // `news` has `outcomes`, `skips` or `unskips`. With none, the entry only gives the item's lease back.
  add(reqId, news = {}) {
    // Counted on from the latest entry, so that a clock which steps back cannot reorder them.
    const latest = parseInt(this.entries.at(-1)?.key.slice(this.#prefix.length) ?? "0", 10);
    const place = String(Math.max(Date.now(), latest + 1)).padStart(15, "0");
    const [key, text] = [`${this.#prefix}${place}:${Math.random()}`, JSON.stringify({ reqId, ...news })];
    try {
      localStorage.setItem(key, text);
    } catch {
      this.#inMemory.set(key, text);
    }
    this.flush();
  }

  flush() {
    clearTimeout(this.#timer);
    const drain = () => this.#drain();
    // The lock keeps two tabs from sending out of order. Browsers offer it on HTTPS and on loopback.
    this.#sending ??= (navigator.locks?.request(this.#prefix, drain) ?? drain()).finally(() => {
      this.#sending = null;
      if (this.failure) this.#timer = setTimeout(() => this.flush(), retryDelay(this.#failures++));
      else if (!this.isSettled) this.flush();
      this.#onChange();
    });
    return this.#sending;
  }

  retry() {
    this.#refusals.clear();
    return this.flush();
  }

  discardRefused() {
    for (const entry of this.entries) if (this.#refusals.has(entry.reqId)) this.#forget(entry);
    this.retry();
  }

  #next() {
    return this.entries.find((entry) => !this.#refusals.has(entry.reqId));
  }

  async #drain() {
    try {
      for (let entry; (entry = this.#next()); ) await this.#send(entry);
      [this.failure, this.#failures] = [null, 0];
    } catch (failure) {
      this.failure = failure;
    }
  }

  async #send(entry) {
    if (entry.unskips) await unskip(entry.unskips);
    const receipt = await (entry.outcomes ? submit(entry.outcomes) : entry.skips && skip(entry.skips));
    const [rejected] = receipt?.rejected ?? [];
    await release([entry.reqId]);
    if (rejected) this.#refusals.set(entry.reqId, rejected.reason);
    else this.#forget(entry);
  }

  #forget({ key }) {
    if (!this.#inMemory.delete(key)) localStorage.removeItem(key);
  }
}

// Even reading storage throws where the browser blocks it.
function attempt(useStorage) {
  try {
    return useStorage();
  } catch {
    return null;
  }
}
