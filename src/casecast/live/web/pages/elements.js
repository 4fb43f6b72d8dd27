// Elements and wording. Values only ever become text nodes, so a log's text stays text.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Leaves unchanged content alone, so that an update keeps the selection and the focus.
function show(parent, ...children) {
  const draft = filled(parent.cloneNode(), {}, children);
  if (draft.isEqualNode(parent)) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.href;
  parent.replaceChildren(...draft.childNodes);
  if (focused) [...parent.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

async function ask(path) {
  const base = location.origin + location.pathname; // without a password that the address may hold
  const response = await fetch(new URL(path, base), { signal: AbortSignal.timeout(20000) });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

const number = (value, digits = 0) =>
  value.toLocaleString("en", { maximumFractionDigits: digits });
const amount = (value) => number(value, Math.abs(value) < 100 ? 2 : 0);

function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

function span(days) {
  const [size, unit] =
    days >= 1.5 ? [days, "day"] : days >= 1 / 24 ? [days * 24, "hour"] : [days * 1440, "minute"];
  return `${number(size)} ${unit}${Math.round(size) === 1 ? "" : "s"}`;
}

// Times are shown as the service gives them, and never moved into the browser's zone.
const asWritten = (time) => new Date(`${time.slice(0, 19)}Z`);
const day = (time) =>
  asWritten(time).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const hour = (time) => time.slice(11, 16) + (time.endsWith("Z") ? " UTC" : "");
const moment = (time) => `${day(time)}, ${hour(time)}`;
const instant = (time) => Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(time) ? time : `${time}Z`);
const ago = (time, now) => `${span(Math.max(instant(now) - instant(time), 0) / 864e5)} ago`;

const caseLink = (name) => html("a", { href: `#${encodeURIComponent(name)}` }, name);
const verdict = (row) => (row.probability === 1 ? "Happened" : "Did not happen");

// Each of these has a place of its own on the page. Any other column of a row is a forecast.
const PLACED = ["case", "events", "time", "status", "activity", "probability", "alarm", "deadline", "days_left",
  "dormant", "open", "reasons", "alarms", "timeline"];
const HEADINGS = { remaining_days: "Ends in", next_activity: "Likely next" };

function forecasts(row, about) {
  const isEnd = (name) => /_(low|high)$/.test(name) && name.replace(/_[a-z]+$/, "") in row;
  return Object.keys(row).filter((name) => !PLACED.includes(name) && !isEnd(name)).map((name) =>
    [name, HEADINGS[name] ?? about.targets[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ")]);
}

function inWords(name, value) {
  if (name.endsWith("_within")) return percent(value);
  if (typeof value === "number") return name === "remaining_days" ? span(value) : amount(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  return value === "(end)" ? "Case ends" : value;
}

function bar(share, kind) {
  const fill = html("i", { class: kind });
  fill.style.width = `${(share * 100).toFixed(1)}%`;
  return html("span", { class: "bar" }, fill);
}
