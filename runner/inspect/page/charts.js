import { jobPath, keyText, linkTo, Panel } from "./api.js";
import { bytes, compact, count, counted, duration, element, message, meter, show, styled } from "./dom.js";

const STAGES = ["scan", "map", "reduce"];
const UPDATES_SHOWN = 48;
const HEAVIEST_SHOWN = 6;
const LEAST_BUCKETS = 10;

const spans = (texts) => texts.map((text) => element("span", {}, text));

function chart(label, scale, bars, axis) {
  return element(
    "div",
    { class: "chart", role: "img", "aria-label": label },
    element("div", { class: "scale" }, ...spans(scale)),
    element("div", { class: "plot" }, ...bars),
    element("div", { class: "axis" }, ...spans(axis)),
  );
}

// `parts` are pairs of a colour and a size. A bar above `height` 1 fades out at the top.
function bar(height, title, parts) {
  const pieces = parts.map(([tone, size]) => styled(element("span", { class: tone }), "flex", size));
  const node = element("div", { class: height > 1 ? "bar clipped" : "bar", title }, ...pieces);
  return styled(node, "height", height > 0 ? `max(2px, ${100 * Math.min(height, 1)}%)` : "0");
}

const secondsOf = (update) => STAGES.reduce((sum, stage) => sum + update[stage], 0);

// A round figure above most updates: a first run would dwarf all that follow.
function scaleTop(updates) {
  const sorted = updates.map(secondsOf).sort((a, b) => a - b);
  const usual = sorted[Math.floor((sorted.length - 1) * 0.75)];
  const most = Math.max(1e-4, ...sorted.filter((seconds) => seconds <= 3 * usual));
  const power = 10 ** Math.floor(Math.log10(most));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= most * 0.999);
}

function describeUpdate(update) {
  return [
    `Generation ${count(update.generation)} (${update.trigger})`,
    new Date(update.committed).toLocaleString(),
    `${bytes(update.bytes_mapped)} mapped, ${counted(update.keys_changed, "key")} changed`,
    STAGES.map((stage) => `${stage} ${duration(update[stage])}`).join(", "),
  ].join("\n");
}

function drawUpdates({ updates }) {
  const top = scaleTop(updates);
  const bars = updates.map((update) => {
    const parts = STAGES.map((stage) => [stage, 1e6 * update[stage]]);
    return bar(secondsOf(update) / top, describeUpdate(update), parts);
  });
  while (bars.length < UPDATES_SHOWN) bars.push(bar(0, false, []));
  const [latest] = updates;
  const axis = [
    `last ${counted(updates.length, "update")}`,
    `latest: ${counted(latest.keys_changed, "key")} in ${duration(secondsOf(latest))}`,
  ];
  const scale = [duration(top), duration(top / 2), "0"];
  show("updates", chart("The time that recent updates took", scale, bars.reverse(), axis));
}

function drawSkew(job, { histogram, heaviest }) {
  if (histogram.length === 0) return show("skew", message("No keys yet."));
  while (histogram.length < LEAST_BUCKETS) {
    const from = histogram.at(-1).to + 1;
    histogram.push({ from, to: 2 * from - 1, keys: 0 });
  }
  // The scale starts at a tenth, so that a single key has a bar.
  const level = (keys) => (keys > 0 ? Math.log10(keys) + 1 : 0);
  const top = 2 * Math.ceil(Math.max(...histogram.map((bucket) => level(bucket.keys))) / 2);
  const bars = histogram.map(({ from, to, keys }) => {
    const title = `${counted(keys, "key")} with ${from === to ? "" : `${count(from)} to `}${counted(to, "value")}`;
    return bar(level(keys) / top, title, [["map", 1]]);
  });
  const scale = [compact(10 ** (top - 1)), compact(10 ** (top / 2 - 1)), "0"];
  const axis = [counted(histogram[0].from, "value"), compact(histogram.at(-1).to)];
  const meters = heaviest.map(({ key, values }) =>
    meter("a", { href: linkTo(job, key) }, keyText(key), count(values), values / heaviest[0].values),
  );
  show(
    "skew",
    chart("A histogram of group sizes", scale, bars, axis),
    element("div", { class: "heaviest" }, element("h3", {}, "Heaviest keys"), ...meters),
  );
}

let jobName;
const updates = new Panel(drawUpdates, (error) => show("updates", message(error)));
const skew = new Panel((answer) => drawSkew(jobName, answer), (error) => show("skew", message(error)));

export function refreshCharts(job) {
  if (jobName !== job.name) for (const id of ["updates", "skew"]) show(id, message("Loading…"));
  jobName = job.name;
  updates.ask(jobPath(job.name, `inspect/history?limit=${UPDATES_SHOWN}`), job.generation);
  skew.ask(jobPath(job.name, `inspect/skew?limit=${HEAVIEST_SHOWN}`), job.generation);
}
