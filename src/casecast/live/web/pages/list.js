// The totals, the ranked list and the alarms, asked for again every few seconds.

const [PAGE, FEED, PAUSE] = [25, 14, 2000];
let [offset, turn, timer, about, now] = [0, 0];

function risk(row) {
  if (row.dormant) return html("span", { class: "tag" }, "dormant");
  if (row.status !== "running") return html("span", { class: "tag" }, verdict(row));
  return html("span", { class: `risk${row.alarm ? " high" : ""}` },
    html("b", {}, percent(row.probability)), bar(row.probability, row.alarm ? "high" : ""));
}

// For each column: the key that a row must have, the heading, the class, and the cell.
const COLUMNS = [
  ["case", "Case", "name", (row) => caseLink(row.case)],
  ["probability", "Risk", "", risk],
  ["activity", "Last event", "step", (row) => [row.activity, html("small", {}, ago(row.time, now))]],
  ["deadline", "Deadline", "figure minor", (row) => (row.deadline ? day(row.deadline) : "")],
];

function showTotals(counts) {
  const hasThreshold = about.threshold != null && about.threshold <= 1;
  document.body.classList.toggle("without-risk", !about.predicts_outcome);
  show(byId("question"), about.outcome
    ? ["Risk is the chance of this outcome: ", html("code", {}, about.outcome)]
    : about.predicts_outcome ? "Risk is the chance of the outcome that the model learned" : "The longest to go first");
  show(byId("open"), number(counts.open));
  const decided = counts.open - counts.running - counts.dormant;
  const apart = [decided && `${number(decided)} already decided`, counts.dormant && `${number(counts.dormant)} dormant`];
  show(byId("open-note"), apart.filter(Boolean).join(", ") || "cases");
  show(byId("at-risk"), hasThreshold ? number(counts.at_risk) : "–");
  show(byId("threshold"), hasThreshold ? `risk of ${percent(about.threshold)} or more` : "the model has no threshold");
  show(byId("alarm-count"), number(counts.alarms));
  show(byId("event-count"), number(counts.events));
  const tallest = Math.max(...counts.by_risk, 1);
  show(byId("bands"), counts.by_risk.map((cases, at) => {
    const isHigh = hasThreshold && (at + 0.5) / 10 >= about.threshold;
    const band = html("i", { class: isHigh ? "high" : "", title: `${at * 10}% to ${at * 10 + 10}%: ${number(cases)}` });
    band.style.height = `${cases ? 6 + (94 * cases) / tallest : 0}%`;
    return band;
  }));
}

function showList({ cases, total, counts }, search) {
  const first = cases[0] ?? {};
  const columns = COLUMNS.filter(([key]) => key in first);
  for (const [name, title] of forecasts(first, about)) {
    const kind = `${typeof first[name] === "number" ? "figure" : "step"} ${name === "remaining_days" ? "minor" : "extra"}`;
    columns.push([name, title, kind, (row) => (row.dormant ? "" : inWords(name, row[name]))]);
  }
  show(byId("cases").tHead,
    html("tr", {}, columns.map(([, title, kind]) => html("th", { class: kind, scope: "col" }, title))));
  show(byId("cases").tBodies[0], cases.map((row) =>
    html("tr", {}, columns.map(([, , kind, cell]) => html("td", { class: kind }, cell(row))))));
  byId("empty").hidden = cases.length > 0;
  show(byId("empty"),
    !counts.events ? "No event has come yet. Send some to POST /events, or use casecast replay."
    : search ? ["No open case matches. Look up ", caseLink(search), " among all cases."]
    : counts.open ? "No case is at risk." : "No case is open.");
  show(byId("range"), cases.length > 0 && `${number(offset + 1)}–${number(offset + cases.length)} of ${number(total)}`);
  byId("back").disabled = offset === 0;
  byId("on").disabled = offset + PAGE >= total;
}

function showAlarms(alarms) {
  show(byId("alarms"),
    alarms.length === 0 && html("li", { class: "quiet" }, "None so far."),
    alarms.reverse().map((alarm) => html("li", {},
      caseLink(alarm.case), html("span", {}, alarmCause(alarm)),
      html("small", { class: "quiet" }, moment(alarm.time)))));
}

async function update() {
  clearTimeout(timer);
  const mine = ++turn; // A slow answer must not overwrite a later one.
  try {
    const search = byId("search").value.trim();
    const query = new URLSearchParams({ limit: PAGE, offset, search, at_risk: byId("only-at-risk").checked });
    const [model, list] = await Promise.all([ask("model"), ask(`cases?${query}`)]);
    const { alarms } = await ask(`alarms?limit=${FEED}&cursor=${Math.max(list.counts.alarms - FEED, 0)}`);
    if (mine !== turn) return;
    if (offset > 0 && offset >= list.total) return turnTo(Math.ceil(list.total / PAGE - 1) * PAGE);
    [about, now] = [model, list.now];
    showTotals(list.counts);
    showList(list, search);
    showAlarms(alarms);
    show(byId("pulse"), now ? `Live, as of ${moment(now)}` : "Waiting for events");
    byId("pulse").className = "pulse on";
    await updateCase(about, now);
  } catch (error) {
    console.warn(error);
    show(byId("pulse"), "No connection. Trying again");
    byId("pulse").className = "pulse off";
  }
  if (mine === turn && !document.hidden) timer = setTimeout(update, PAUSE);
}

function turnTo(first) {
  offset = Math.max(first, 0);
  return update();
}

byId("search").oninput = byId("only-at-risk").onchange = () => {
  offset = 0;
  clearTimeout(timer);
  timer = setTimeout(update, 150);
};
byId("back").onclick = () => turnTo(offset - PAGE);
byId("on").onclick = () => turnTo(offset + PAGE);
byId("cases").onclick = (event) => {
  if (!event.target.closest("a") && getSelection().isCollapsed) {
    event.target.closest("tbody tr")?.querySelector("a").click();
  }
};
window.onhashchange = document.onvisibilitychange = update;
update();
