// The few items that this page holds on lease. It tops itself up, so the next one is always here already.

import { post, release, retryDelay, unskip } from "./api.js";

const FULL = 5;
const LOW = 2;
const LOOK_AGAIN_MS = 10_000;

export class Hand {
  cards = [];
  progress = [];
  // Why there are no cards, once the service has said.
  standstill = null;
  failure = null;
  #url;
  #outbox;
  #onChange;
  #filter;
  #heldElsewhere = [];
  #isFetching = false;
  #isStale = false;
  #failures = 0;
  #timer;

  constructor({ nextUrl }, outbox, onChange) {
    this.#url = nextUrl;
    this.#outbox = outbox;
    this.#onChange = onChange;
  }

  // `filter` is {segment, strategy}.
  open(filter) {
    this.close();
    this.#filter = filter;
    this.refresh();
  }

  // Gives every card back. A release that fails only leaves its lease to expire.
  close(alsoRelease = []) {
    const reqIds = this.cards.map((card) => card.req_id);
    [this.cards, this.standstill, this.#filter] = [[], null, null];
    return release([...reqIds, ...alsoRelease]).catch(() => {});
  }

  take() {
    const card = this.cards.shift();
    this.standstill = null;
    return card;
  }

  putBack(card) {
    this.cards = [card, ...this.cards.filter((other) => other.req_id !== card.req_id)];
  }

  async unskip() {
    await unskip().catch(() => {});
    this.refresh();
  }

  async takeBack() {
    await release(this.#heldElsewhere).catch(() => {});
    this.refresh();
  }

  // Reads the progress, and claims more cards if few are left. Calls made meanwhile become one more.
  async refresh() {
    this.#isStale = true;
    if (this.#isFetching) return;
    this.#isFetching = true;
    clearTimeout(this.#timer);
    while (this.#isStale && this.#filter) {
      this.#isStale = false;
      try {
        await this.#fetch(this.#filter);
        [this.failure, this.#failures] = [null, 0];
      } catch (failure) {
        this.failure = failure;
      }
      this.#onChange();
    }
    this.#isFetching = false;
    if (this.failure || this.standstill === "held_by_others") {
      this.#timer = setTimeout(() => this.refresh(), this.failure ? retryDelay(this.#failures++) : LOOK_AGAIN_MS);
    } else if (this.#filter && !this.cards.length && !this.standstill) {
      // It waits on labels, which a tab that has since closed may have left. Sending them leads back here.
      this.#outbox.flush();
    }
  }

  async #fetch(filter) {
    const known = this.cards.map((card) => card.req_id);
    const unsaved = this.#outbox.entries.map((entry) => entry.reqId);
    const answer = await post(this.#url, {
      ...filter,
      k: this.cards.length <= LOW ? FULL - this.cards.length : 0,
      skip: unsaved,
      // Until its labels have arrived, the service would explain a state that is already past.
      explain: !this.cards.length && this.#outbox.isSettled,
    });
    if (filter !== this.#filter) return release(answer.cards.map((card) => card.req_id));
    // A card that has outlived its lease, or that undo has brought back, can be offered again.
    const held = new Set([...known, ...this.cards.map((card) => card.req_id)]);
    this.cards.push(...answer.cards.filter((card) => !held.has(card.req_id)));
    [this.progress, this.standstill, this.#heldElsewhere] = [answer.progress, answer.standstill, answer.held];
  }
}
