// A number as refold wrote it, which may have more digits than a double holds.
export class ExactNumber {
  constructor(text) {
    this.text = text;
  }
  valueOf() {
    return Number(this.text);
  }
  toString() {
    return this.text;
  }
}

function keepDigits(name, value, context) {
  const rounded = typeof value === "number" && context && context.source !== String(value);
  return rounded ? new ExactNumber(context.source) : value;
}

// `path` starts below the page, so that it works behind a proxy. The browser adds the token.
export async function get(path) {
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, { cache: "no-store" });
  const answer = JSON.parse(await response.text(), keepDigits);
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const jobPath = (job, rest) => `v1/jobs/${encodeURIComponent(job)}/${rest}`;

// A key from an answer, as the parts that ask for it.
export const partsOf = (key) => [key].flat().map((part) => String(part ?? ""));

export const keyText = (key) => partsOf(key).join(" | ") || "(empty)";

// Which job and key are shown is kept in the address, so that it can be shared.
export function linkTo(job, key) {
  const parts = key === undefined ? [] : partsOf(key).map((part) => ["key", part]);
  return `#${new URLSearchParams([["job", job], ...parts])}`;
}

const REST_PER_WORK = 10;

// Keeps a part of the page current, with one request at a time. After a costly answer it rests, so
// that an open page takes little from the updates.
export class Panel {
  #wanted = null;
  #asked = null;
  #busy = false;
  #restUntil = 0;

  constructor(draw, fail) {
    this.draw = draw;
    this.fail = fail;
  }

  // A new path is asked for at once; the same one again only for another generation.
  ask(path, generation) {
    this.#wanted = { path, generation };
    this.#catchUp();
  }

  forget() {
    this.#wanted = this.#asked = null;
  }

  async #catchUp() {
    if (this.#busy || !this.#wanted) return;
    const { path, generation } = this.#wanted;
    const isNew = path !== this.#asked?.path;
    if (!isNew && (generation === this.#asked.generation || performance.now() < this.#restUntil)) return;

    this.#busy = true;
    this.#asked = { path, generation };
    const started = performance.now();
    const outcome = await get(path).catch((error) => error);
    this.#restUntil = performance.now() + REST_PER_WORK * (performance.now() - started);
    this.#busy = false;
    // After a failed connection, it is worth asking again.
    if (outcome instanceof TypeError) this.#asked = null;
    if (this.#wanted?.path !== path) this.#catchUp();
    else if (outcome instanceof Error) this.fail(outcome.message);
    else this.draw(outcome, isNew);
  }
}
