import { get, linkTo } from "./api.js";
import { refreshCharts } from "./charts.js";
import { banner, byId, bytes, compact, count, duration, element, message, show } from "./dom.js";
import { refreshResults } from "./results.js";
import { refreshWhy } from "./why.js";

const POLL_MILLISECONDS = 1000;

let roster = { jobs: [], spec_errors: [] };

// A tone and a word.
function healthOf(job) {
  if (!job.healthy) return ["bad", job.error ? "failing" : "files held"];
  const isLive = job.activity === "idle" || job.activity === "updating";
  return isLive ? ["good", "healthy"] : ["busy", job.activity];
}

function jobLink(job, isOpen) {
  const [tone, word] = healthOf(job);
  return element(
    "a",
    { href: linkTo(job.name), "aria-current": isOpen && "page" },
    element("b", { class: `dot ${tone}` }, job.name),
    element("small", {}, `${word} · ${compact(job.keys_total)} ${job.keys_total === 1 ? "key" : "keys"}`),
  );
}

function figuresOf(job) {
  const figures = [
    ["Keys", count(job.keys_total)],
    ["Records", count(job.records)],
    ["Input", bytes(job.bytes)],
    ["Files", count(job.files.total)],
    ["Generation", count(job.generation)],
    ["Lag", duration(job.lag_seconds)],
    ...(job.skipped > 0 ? [["Skipped", count(job.skipped)]] : []),
    ...Object.entries(job.counters).map(([name, amount]) => [name, count(amount)]),
  ];
  return figures.map(([name, text]) => element("div", {}, element("dt", {}, name), element("dd", {}, text)));
}

function alertsOf(job) {
  return [
    ...(job.error ? [banner("bad", job.error)] : []),
    ...(job.waiting_for ? [banner("busy", `Waiting for ${job.waiting_for}`)] : []),
    ...job.held.map((problem) => banner("bad", `Held: ${problem}`)),
    ...job.pending.map((problem) => banner("busy", `Pending: ${problem}`)),
  ];
}

function draw() {
  const address = new URLSearchParams(location.hash.slice(1));
  const named = roster.jobs.find(({ name }) => name === address.get("job"));
  const job = named ?? roster.jobs[0];
  show("jobs", ...roster.jobs.map((other) => jobLink(other, other === job)));
  const specAlerts = roster.spec_errors.map((problem) => banner("bad", problem));
  show("alerts", ...specAlerts, ...(job ? alertsOf(job) : [message("No jobs yet.")]));
  byId("job").hidden = !job;
  if (!job) return;

  const [tone, word] = healthOf(job);
  document.title = `${job.name} · refold`;
  byId("health").className = `dot ${tone}`;
  show("health", word);
  show("name", job.name);
  show("spec", job.spec.split("/").slice(-2).join("/"));
  show("figures", ...figuresOf(job));
  refreshCharts(job);
  refreshResults(job);
  refreshWhy(job, named ? address.getAll("key") : []);
}

function showConnection(tone, text) {
  byId("connection").className = `dot ${tone}`;
  show("connection", text);
}

// Polled, since the change feed would send every changed key.
async function poll() {
  try {
    roster = await get("v1/jobs");
  } catch (error) {
    showConnection("bad", "Disconnected");
    show("alerts", banner("bad", `The daemon does not answer (${error.message}), so this page is out of date.`));
    return;
  }
  showConnection("good", "Live");
  draw();
}

addEventListener("hashchange", draw);
for (;;) {
  if (!document.hidden) await poll();
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
}
