import { jobPath, keyText, Panel } from "./api.js";
import { banner, byId, count, counted, element, message, meter, show } from "./dom.js";
import { Pager } from "./pager.js";

const RECORDS_PER_PAGE = 50;

let job;
let key = [];

// Drops the folder that all the paths start with.
function shortener(paths) {
  let folder = paths[0]?.startsWith("/") ? paths[0].replace(/[^/]*$/, "") : "";
  while (!paths.every((path) => path.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return (path) => path.slice(folder.length);
}

// Marks the key's first part, where it stands in the text as it is.
function highlighted(text) {
  const pieces = key[0] ? text.split(key[0]) : [text];
  return pieces.flatMap((piece, index) => (index === 0 ? [piece] : [element("mark", {}, key[0]), piece]));
}

function draw(why, isNew) {
  const short = shortener([...why.files, ...why.records].map(({ path }) => path));
  const most = Math.max(...why.files.map(({ values }) => values));
  const totals = why.files.map(({ path, values, sum }) => {
    const figure = count(values) + ((sum ?? null) === null ? "" : ` · sum ${sum}`);
    return meter("div", { title: path }, short(path), figure, values / most);
  });
  const records = why.records.flatMap(({ path, line, text }) => [
    element("span", { class: "place", title: path }, short(path) + (line ? `:${line}` : "")),
    element("span", {}, ...highlighted(text ?? "")),
  ]);
  show("why-total", `${counted(why.values, "value")} from ${counted(why.from_files, "file")}`);
  show(
    "why",
    ...why.notes.map((note) => banner("busy", note)),
    element("div", { class: "totals" }, ...totals),
    element("div", { class: "records" }, ...records),
  );
  pager.offer(why.next_offset && `offset=${why.next_offset}`);
  if (isNew) byId("why").scrollTop = 0;
}

function say(text) {
  show("why-total");
  show("why", message(text));
}

function ask() {
  const query = new URLSearchParams([...key.map((part) => ["key", part]), ["limit", RECORDS_PER_PAGE]]);
  panel.ask(jobPath(job.name, `inspect/why?${query}&${pager.query}`), job.generation);
}

const panel = new Panel(draw, say);
const pager = new Pager("why-pages", ask);

// `parts` is empty if no key is open.
export function refreshWhy(current, parts) {
  if (job?.name !== current.name || JSON.stringify(parts) !== JSON.stringify(key)) {
    panel.forget();
    pager.reset();
    show("why-key", parts.length > 0 ? keyText(parts) : "");
    say(parts.length > 0 ? "Reading the input…" : "Choose a key to see the input lines behind it.");
  }
  job = current;
  key = parts;
  if (key.length > 0) ask();
}
