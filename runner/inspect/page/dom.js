// Everything on the page is made here, and users' text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

// Attributes that are false are left out.
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

// The page's policy forbids style attributes, but not this.
export function styled(node, property, value) {
  node.style.setProperty(property, value);
  return node;
}

// Leaves what has not changed alone, so that focus and selection survive a refresh.
export function show(id, ...children) {
  const target = byId(id);
  const fresh = target.cloneNode();
  fresh.append(...children);
  if (!fresh.isEqualNode(target)) target.replaceChildren(...fresh.childNodes);
}

export const message = (text) => element("p", { class: "message" }, text);

export const banner = (tone, text) => element("p", { class: `alert ${tone}` }, text);

// A label and a figure, over a bar that is `share` of the width.
export function meter(tag, attributes, label, figure, share) {
  const texts = [label, figure].map((text) => element("span", {}, text));
  const node = element(tag, { class: "meter", ...attributes }, ...texts);
  return styled(node, "--share", `${100 * share}%`);
}

export const count = new Intl.NumberFormat("en").format;

export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(number) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const unit = Math.min(Math.floor(Math.log2(Math.max(number, 1)) / 10), units.length - 1);
  return `${(number / 1024 ** unit).toFixed(unit === 0 ? 0 : 1)} ${units[unit]}`;
}

export function duration(seconds) {
  const [amount, unit] = seconds < 1 ? [seconds * 1000, "ms"] : [+seconds, "s"];
  return `${count(amount.toPrecision(amount < 100 ? 2 : 3))} ${unit}`;
}
