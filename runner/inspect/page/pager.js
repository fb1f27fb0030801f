import { byId, element, show } from "./dom.js";

// The Previous and Next buttons below a list. A page is named by the query that asks for it.
export class Pager {
  #trail = [""];
  #next = null;

  constructor(id, onTurn) {
    this.id = id;
    byId(id).addEventListener("click", ({ target }) => {
      if (target.name === "next" && this.#next) this.#trail.push(this.#next);
      else if (target.name === "previous" && this.#trail.length > 1) this.#trail.pop();
      else return;
      this.#next = null;
      onTurn();
    });
  }

  get query() {
    return this.#trail.at(-1);
  }

  reset() {
    this.#trail = [""];
    this.offer(null);
  }

  // `next` is null on the last page.
  offer(next) {
    this.#next = next;
    const isFirst = this.#trail.length === 1;
    if (isFirst && !next) return show(this.id);
    show(
      this.id,
      element("span", {}, `Page ${this.#trail.length}`),
      element("button", { name: "previous", disabled: isFirst }, "Previous"),
      element("button", { name: "next", disabled: !next }, "Next"),
    );
  }
}
