// One case: its answer, its reasons, its risk over time and its events.

const LONGEST_TIMELINE = 300;

function fact(label, value, note) {
  return html("div", {}, html("h3", {}, label), html("b", {}, value), html("small", {}, note));
}

function facts(one, about) {
  const running = one.status === "running";
  const state = !one.open ? "this case is over" : one.dormant ? "dormant" : one.alarm ? "at risk" : "still open";
  const range = (name) => `${name}_low` in one &&
    `likely ${inWords(name, one[`${name}_low`])} to ${inWords(name, one[`${name}_high`])}`;
  return html("div", { class: `facts${one.alarm && one.open ? " alarming" : ""}` },
    "probability" in one && (running
      ? fact(one.open ? "Risk" : "Last risk", percent(one.probability), state)
      : fact("Outcome", verdict(one), state)),
    one.open && one.deadline && fact("Deadline", day(one.deadline), hour(one.deadline)),
    one.open && !one.dormant &&
      forecasts(one, about).map(([name, title]) => fact(title, inWords(name, one[name]), range(name))),
    (!one.open || one.dormant) && !about.predicts_outcome && fact("Status", one.open ? "Dormant" : "Over"));
}

function reasons(found) {
  const strongest = Math.max(...found.map((it) => Math.abs(it.effect)));
  return html("ul", { class: "reasons" }, found.map(({ reason, effect }) =>
    html("li", {},
      html("span", {}, reason),
      html("small", { class: "quiet" }, effect > 0 ? "raises the risk" : "lowers the risk"),
      bar(Math.abs(effect) / strongest, effect > 0 ? "high" : "low"))));
}

function riskChart(one, now, threshold, width) {
  const [height, left, right, top, bottom] = [180, 40, 12, 10, 24];
  const points = one.timeline.map((step) => ({ ...step, label: step.activity }));
  if (one.open && instant(now) > instant(one.time)) points.push({ ...one, time: now, label: "Now" });
  const [first, last] = [points[0].time, points.at(-1).time];
  const length = instant(last) - instant(first) || 1;
  const x = (time) => left + ((instant(time) - instant(first)) / length) * (width - left - right);
  const y = (share) => top + (1 - share) * (height - top - bottom);
  const across = (share, kind) =>
    svg("line", { class: kind, x1: left, x2: width - right, y1: y(share), y2: y(share) });
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
  const path = points.map((it, at) =>
    at ? `H${x(it.time)}V${y(it.probability)}` : `M${left} ${y(it.probability)}`).join("");
  return svg("svg", { id: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Risk over time" },
    [0, 0.5, 1].flatMap((share) => [across(share, "grid"), label(percent(share), left - 6, y(share) + 4, "end")]),
    svg("path", { class: "area", d: `${path}V${y(0)}H${left}Z` }),
    threshold != null && threshold <= 1 && [
      across(threshold, "threshold"),
      label(`dashed: alarm at ${percent(threshold)}`, (left + width) / 2, height - 4, "middle"),
    ],
    svg("path", { class: "line", d: path }),
    points.slice(-LONGEST_TIMELINE).map((it) =>
      svg("circle", { class: it.alarm ? "high" : "", cx: x(it.time), cy: y(it.probability), r: 4 },
        svg("title", {}, `${it.label}, ${moment(it.time)}: ${percent(it.probability)}`))),
    label(day(first), left, height - 4, "start"),
    label(points.at(-1).label === "Now" ? "now" : day(last), width - right, height - 4, "end"));
}

// The latest event first, each with the values that it changed.
function timeline(steps) {
  const known = new Map();
  const items = steps.map((step) => {
    const news = Object.entries(step.attributes ?? {}).filter(([name, value]) => known.get(name) !== value);
    for (const [name, value] of news) known.set(name, value);
    return html("li", { class: step.alarm ? "high" : "" },
      html("b", {}, step.activity),
      "probability" in step &&
        html("span", {}, step.status === "running" ? percent(step.probability) : verdict(step)),
      html("small", { class: "quiet" },
        [moment(step.time), ...news.map(([name, value]) => `${name}: ${value}`)].join(" · ")));
  });
  const earlier = items.length - LONGEST_TIMELINE;
  return html("ol", { class: "timeline" }, items.slice(-LONGEST_TIMELINE).reverse(),
    earlier > 0 && html("li", { class: "quiet" }, `and ${number(earlier)} earlier events`));
}

const alarmCause = (alarm) =>
  alarm.cause === "deadline" ? "Missed its deadline" : `Risk reached ${percent(alarm.probability)}`;

function chosenCase() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

async function updateCase(about, now) {
  const [name, dialog, body] = [chosenCase(), byId("case"), byId("case-body")];
  if (!name) return dialog.close();
  if (byId("case-name").textContent !== name) body.replaceChildren();
  show(byId("case-name"), name);
  if (!dialog.open) dialog.showModal();
  const one = await ask(`cases/${encodeURIComponent(name)}`).catch((error) => {
    if (error.status !== 404) throw error;
    show(body, html("p", { class: "empty" }, error.message));
  });
  if (!one || chosenCase() !== name) return;
  const part = (title, content) => html("section", {}, html("h3", {}, title), content);
  show(body,
    facts(one, about),
    one.alarms.map((alarm) => html("p", { class: "notice" }, `Alarm on ${moment(alarm.time)}. ${alarmCause(alarm)}.`)),
    one.reasons.length > 0 && part("Why", reasons(one.reasons)),
    "probability" in one &&
      part("Risk over time", riskChart(one, now ?? one.time, about.threshold, body.clientWidth)),
    part(`Events (${number(one.events)})`, timeline(one.timeline)));
}

byId("dismiss").onclick = () => byId("case").close();
byId("case").onclick = (event) => event.target === byId("case") && byId("case").close();
byId("case").onclose = () => history.replaceState(null, "", location.href.split("#")[0]);
