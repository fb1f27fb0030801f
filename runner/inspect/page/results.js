import { ExactNumber, jobPath, keyText, linkTo, Panel } from "./api.js";
import { byId, count, element, message, show } from "./dom.js";
import { Pager } from "./pager.js";

const KEYS_PER_PAGE = 50;
const ROWS_PER_KEY = 5;
const CELL_CHARACTERS = 200;

let job;
let hasKeyParts = false;
let textsByLink = new Map();

const isNumber = (value) => typeof value === "number" || value instanceof ExactNumber;

const cellText = (value) => String(value ?? "").slice(0, CELL_CHARACTERS);

function keyRows({ key, rows, error }, earlierTexts) {
  const href = linkTo(job.name, key);
  const shown = (rows ?? []).slice(0, ROWS_PER_KEY);
  const text = JSON.stringify(shown);
  textsByLink.set(href, text);
  const changed = earlierTexts !== null && earlierTexts.get(href) !== text;
  const line = (cells) => element("tr", { class: changed && "changed" }, ...cells);
  const link = (label) => element("a", { href }, label);
  const lines = shown.map((row) =>
    line(
      job.columns.map((name, index) => {
        const content = index === 0 ? link(cellText(row[name]) || "(empty)") : cellText(row[name]);
        return element("td", { class: index > 0 && isNumber(row[name]) && "number" }, content);
      }),
    ),
  );
  if (rows?.length > shown.length || error) {
    const label = error ? `${keyText(key)}: ${error}` : `and ${count(rows.length - shown.length)} more`;
    lines.push(line([element("td", { colspan: job.columns.length }, link(label))]));
  }
  return lines;
}

function markOpenKey() {
  const open = `#${new URLSearchParams(location.hash.slice(1))}`;
  for (const link of byId("results").querySelectorAll("a")) {
    link.closest("tr").ariaCurrent = link.hash === open ? "true" : null;
  }
}

function draw({ keys, next }, isNew) {
  pager.offer(next?.match(/cursor=[^&]*/)[0]);
  if (keys.length === 0) {
    return show("results", message(byId("search").value ? "No key starts with that." : "No results yet."));
  }
  hasKeyParts = Array.isArray(keys[0].key);
  const earlierTexts = isNew ? null : textsByLink;
  textsByLink = new Map();
  const headings = job.columns.map((name, index) =>
    element("th", { class: index > 0 && isNumber(keys[0].rows?.[0][name]) && "number" }, name),
  );
  const head = element("thead", {}, element("tr", {}, ...headings));
  const body = element("tbody", {}, ...keys.flatMap((entry) => keyRows(entry, earlierTexts)));
  show("results", element("table", {}, head, body));
  markOpenKey();
  if (isNew) byId("results").scrollTop = 0;
}

function ask() {
  const typed = byId("search").value;
  const parts = hasKeyParts ? typed.split("|").map((part) => part.trim()) : [typed];
  const query = new URLSearchParams([...parts.map((part) => ["prefix", part]), ["limit", KEYS_PER_PAGE]]);
  panel.ask(jobPath(job.name, `keys?${query}&${pager.query}`), job.generation);
}

const panel = new Panel(draw, (error) => show("results", message(error)));
const pager = new Pager("results-pages", ask);

byId("search").addEventListener("input", () => {
  pager.reset();
  ask();
});
byId("results").addEventListener("click", ({ target }) => {
  const link = target.closest("tr")?.querySelector("a");
  if (link && !target.closest("a")) location.hash = link.hash;
});

export function refreshResults(current) {
  if (job?.name !== current.name) {
    byId("search").value = "";
    pager.reset();
    show("results", message("Loading…"));
  }
  job = current;
  markOpenKey();
  ask();
}
