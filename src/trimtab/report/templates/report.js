// The session list and its panel. Session text enters the page only as text nodes.
const PAGE = 25;
const LETTER_TONES = { A: "good", B: "good", C: "warn", D: "warn", F: "bad" };
const OUTCOME_TONES = { completed: "good", abandoned: "warn", errored: "bad" };
const BAND_TONES = { high: "good", middle: "good", low: "warn", none: "quiet" };
const UNGRADED = {
  unreadable: "Its transcript could not be read, which says nothing about the work.",
  unsettled: "It may still be running.",
  outage: "It never got to work.",
  refused: "The launch stood down.",
  answered: "It was asked a question and simply answered it.",
  bad_grade: "Its record holds a grade that is not a number from 0 to 1.",
  no_evidence: "Nothing shows what it did or did not do.",
};
const GRADED_BY = {
  rating: "by your rating",
  judge: "by the judge",
  git: "from its commits",
  recorded: "the fleet's own grade, as recorded",
  transcript: "from its transcript",
  journal: "from its journal",
  record: "from its record",
};
const CLASSIFIED_BY = {
  label: "by your label",
  declared: "as its record or journal declares",
  intent: "by what it was sent to do",
  judge: "by the judge",
  model: "by the workspace's model",
  rules: "by the rules",
  none: "with no evidence to go on",
};
const NOT_STEERING = {
  interactive: "A person drove it turn by turn, so it does not steer.",
  other_project: "It ran outside this workspace, so it does not steer.",
};

const byId = (id) => document.getElementById(id);
const words = (key) => key.replaceAll("_", " ");
const count = (number) => number.toLocaleString("en");
const dollars = (usd) => (usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`);
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const linkTo = (session) => `#session=${encodeURIComponent(session.id)}`;
const present = (children) => children.flat().filter((child) => child || child === 0);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...present(children));
  return node;
}
const note = (text) => element("p", { className: "note" }, text);
const chip = (text, tone = "") => element("span", { className: `chip ${tone}` }, text);
const chips = (...all) => present(all).length > 0 && element("p", { className: "chips" }, ...all);
const bullets = (lines) =>
  lines.length > 0 && element("ul", { className: "reasons" }, lines.map((l) => element("li", {}, l)));
const facts = (pairs) =>
  element("dl", { className: "facts" }, Object.entries(pairs).flatMap(([name, value]) =>
    value || value === 0 ? [element("dt", {}, name), element("dd", {}, value)] : []));

const code = (text) => text && element("code", {}, text);
const linkOf = (selection) =>
  [...document.querySelectorAll("[data-selection]")].find((a) => a.dataset.selection === selection);

// Never rounded to the other side of the threshold.
function gradeText(grade) {
  const threshold = Number(byId("filters").dataset.threshold);
  let digits = 2;
  while (Number(grade.toFixed(digits)) < threshold !== grade < threshold) digits += 1;
  return grade.toFixed(digits);
}

function gradeBadge(session, tag) {
  const text = session.grade === undefined ? "none" : gradeText(session.grade);
  const className = `badge ${BAND_TONES[session.band]}`;
  return element(tag, { className }, session.band === "low" ? `▾ ${text}` : text);
}

function healthBadge(session, tag) {
  const className = `badge ${LETTER_TONES[session.health_grade] ?? "quiet"}`;
  const text = session.health_grade && `${session.health_grade} ${session.health_score}`;
  return element(tag, { className }, text ?? "unscored");
}

// The panel

function healthPart(session) {
  if (!session.outcome) {
    return note(session.transcript_path
      ? "Unscored: its transcript could not be read."
      : "Unscored: health is read from a transcript, and this session has none.");
  }
  const { compactions, mid_task_compactions: midTask, context_pressure_max: pressure } = session;
  const outcome = `${session.outcome}, ${session.outcome_confidence} confidence`;
  const penalties = Object.entries(session.penalties);
  return [
    chips(
      healthBadge(session, "b"),
      chip(outcome, OUTCOME_TONES[session.outcome]),
      compactions > 0 && chip(plural(compactions, "compaction")),
      midTask > 0 && chip(`${midTask} mid-task`, "warn"),
    ),
    !session.health_grade &&
      note("Unscored: the outcome is unknown, and there are no tool calls or context figures."),
    facts({
      Basis: chips(session.basis.map((name) => chip(words(name)))),
      Penalties: session.health_grade &&
        (chips(penalties.map(([name, cost]) => chip(`−${cost} ${words(name)}`, "bad"))) || "None"),
      "Tool calls": `${count(session.tool_calls ?? 0)}, of which ${session.tool_failures ?? 0} failed`,
      Retries: session.retries || null,
      "Edit churn": session.edit_churn > 0 && plural(session.edit_churn, "file"),
      "Failures in a row": session.max_failure_streak > 1 && session.max_failure_streak,
      "Peak context": pressure !== undefined && `${Math.round(pressure * 100)}%`,
    }),
  ];
}

// A reason may end by naming the earlier session that this one repeats.
function linked(reason, sessions) {
  const [, claim, move] = reason.match(/^(.*?)( \([-+\d.]+\))?$/s);
  const earlier = sessions.find(({ id }) => claim.endsWith(` ${id}`));
  if (!earlier) return reason;
  const link = element("a", { href: linkTo(earlier), title: earlier.title }, earlier.id);
  return element("span", {}, claim.slice(0, -earlier.id.length), link, move);
}

function commitsPart({ commits, commit_count: total, git_lines: lines }) {
  const more = total > commits.length && `and ${total - commits.length} more`;
  const size = lines !== undefined && `${plural(lines, "line")} changed, notes aside`;
  return total > 0 && chips(...commits.map(code), more, size && element("span", { className: "note" }, size));
}

function subjectsPart({ subjects, subject_count: total }) {
  const more = total > subjects.length && `and ${total - subjects.length} more`;
  return Object.assign(bullets(present([...subjects, more])), { id: "subjects" });
}

function gradePart(session, sessions) {
  const why = session.grade === undefined
    ? `Ungraded. ${UNGRADED[session.ungraded_reason] ?? words(session.ungraded_reason ?? "")}`
    : GRADED_BY[session.grade_source];
  const parts = Object.entries(session.grade_parts);
  const scored = session.judge_score !== undefined;
  const verdict = scored ? `${session.judge_score.toFixed(2)}.` : `No score (${session.judge_failure}).`;
  return [
    chips(gradeBadge(session, "b"), element("span", { className: "note" }, why)),
    bullets(session.grade_reasons.map((reason) => linked(reason, sessions))),
    facts({
      Commits: commitsPart(session),
      "Your rating": session.rating,
      Parts: parts.length > 1 && chips(parts.map(([name, part]) => chip(`${name} ${part.toFixed(2)}`))),
      "From evidence": ![session.grade, undefined].includes(session.evidence_grade) &&
        gradeText(session.evidence_grade),
      Verdict: (scored || session.judge_failure) && `${verdict} ${session.judge_reason ?? ""}`,
      Judge: session.judge,
    }),
    session.doubt && element("p", { className: "notice warn" }, `${session.doubt}.`),
  ];
}

function categoryPart(session) {
  const how = CLASSIFIED_BY[session.category_source] ?? session.category_source;
  return [
    chips(
      chip(session.category),
      session.secondary && chip(`also ${session.secondary}`),
      element("span", { className: "note" }, `${how}, confidence ${session.confidence.toFixed(2)}`),
    ),
    bullets(session.category_reasons),
    session.recommended_category && note(`It was advised to do ${session.recommended_category}.`),
  ];
}

function duration(seconds) {
  if (seconds === undefined) return null;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function panelOf(session, sessions) {
  const concerns = (session.selections ?? []).map((name) => byId(name.replace("=", "-")));
  const notices = [
    ...present(concerns).map((entry) => entry.querySelector(".message").textContent),
    session.set_aside && "An alert keeps it out of the heartbeat and the lanes.",
    NOT_STEERING[session.not_steering],
  ];
  const circumstances = [
    `${session.at} UTC`, session.agent, session.harness, duration(session.duration_seconds),
  ];
  return [
    element("h2", { id: "panel-title" }, session.title || session.id),
    note(present(circumstances).join(" · ")),
    session.subjects && [element("h3", {}, "What it committed"), subjectsPart(session)],
    element("h3", {}, "Value grade"), gradePart(session, sessions),
    element("h3", {}, "Health"), healthPart(session),
    element("h3", {}, "Category"), categoryPart(session),
    present(notices).length > 0 && [element("h3", {}, "Of note"), bullets(present(notices))],
    element("h3", {}, "Source"),
    facts({
      Id: code(session.id),
      Agent: session.agent,
      Model: session.model,
      Project: session.project,
      Cost: session.cost.replaceAll("`", ""),
      Tokens: session.tokens && count(session.tokens),
      "Time from": words(session.time_source),
      Journal: code(session.journal_path),
      Transcript: code(session.transcript_path),
    }),
    element("p", {}, element("a", { href: linkTo(session) }, "Link to this panel")),
  ];
}

function missingPanel(id) {
  return [
    element("h2", { id: "panel-title" }, "Not in this list"),
    element("p", {}, "This page holds no session called ", element("code", {}, id), "."),
    note("If it is older than the list, trimtab explain shows it in a terminal."),
  ];
}

// The list

function rowOf(session) {
  const opening = (badge, what) => Object.assign(badge, {
    href: linkTo(session),
    ariaLabel: `${what} ${badge.textContent.replace("▾", "low,")}: ${session.title || session.id}`,
  });
  const flag = session.set_aside ? "set aside" : session.doubt && "judge in doubt";
  return element("tr", {},
    element("td", {}, opening(gradeBadge(session, "a"), "Grade")),
    element("td", {}, session.outcome && opening(healthBadge(session, "a"), "Health")),
    element("td", { className: "title" },
      element("a", { href: linkTo(session), tabIndex: -1 }, session.title || session.id),
      session.agent && element("span", { className: "note clipped", title: session.agent }, session.agent),
      flag && element("span", { className: "note" }, flag)),
    [session.category, session.harness, session.outcome].map((text) =>
      element("td", { title: text ?? "" }, text && element("span", { className: "clipped" }, text))),
    element("td", { className: "number" }, session.cost_usd !== undefined && dollars(session.cost_usd)),
    element("td", {}, session.at));
}

// The address holds the whole view, so that a reload, Back and a copied link all restore it.
function startList(sessions) {
  const form = byId("filters"), panel = byId("panel"), table = byId("list");
  const fields = [...form.querySelectorAll("input, select")];
  const choices = ["agent", "category", "harness", "outcome", "band"].filter((name) => form.elements[name]);
  let view, drawn;

  for (const session of sessions) {
    const { grade, title, id, agent, category, harness, model, project } = session;
    session.band = grade === undefined ? "none"
      : grade < Number(form.dataset.threshold) ? "low"
      : grade < Number(form.dataset.high) ? "middle" : "high";
    session.text = [title, id, agent, category, harness, model, project, session.journal_path,
      session.transcript_path, ...session.commits, ...session.subjects ?? []].join(" ").toLowerCase();
    if (agent) (session.selections ??= []).push(`agent=${agent}`);
  }
  for (const name of choices.filter((name) => form.elements[name].length === 1)) {
    const values = present([...new Set(sessions.map((session) => session[name]))]).sort();
    form.elements[name].append(...values.map((value) => new Option(value, value)));
  }

  const selection = () => [...view].map((pair) => pair.join("=")).find(linkOf);

  function order() {
    const [, minus, key] = (view.get("sort") ?? "").match(/^(-?)(\w+)$/) ?? [];
    return table.querySelector(`[data-sort="${key}"]`) ? [key, minus === "-"] : ["at", true];
  }

  function matching() {
    const wanted = Object.fromEntries(new FormData(form)), chosen = selection();
    const terms = present(wanted.text.toLowerCase().split(/\s+/));
    return sessions.filter((session) =>
      (!chosen || session.selections?.includes(chosen)) &&
      choices.every((name) => !wanted[name] || session[name] === wanted[name]) &&
      (!wanted.health || wanted.health.includes(session.health_grade)) &&
      session.at >= wanted.from && (!wanted.to || session.at.slice(0, 10) <= wanted.to) &&
      terms.every((term) => session.text.includes(term)));
  }

  function draw(shown = PAGE) {
    const [key, descending] = order();
    const found = matching().sort(({ [key]: a }, { [key]: b }) => {
      if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
      return (typeof a === "string" ? a.localeCompare(b) : a - b) * (descending ? -1 : 1);
    });
    table.tBodies[0].replaceChildren(...found.slice(0, shown).map(rowOf));
    const caption = linkOf(selection())?.dataset.caption;
    const filtered = caption || fields.some((field) => field.value);
    byId("found").textContent = (found.length ? plural(found.length, "session") : "No session") +
      (filtered ? ` ${caption ?? "found"}` : "");
    form.querySelector("[type=reset]").hidden = !filtered;
    byId("more").hidden = found.length <= shown;
    for (const button of table.querySelectorAll("[data-sort]")) {
      const direction = descending ? "descending" : "ascending";
      button.parentNode.ariaSort = button.dataset.sort === key ? direction : null;
    }
    drawn = String(view);
  }

  const addressOf = (parts) => location.href.split("#")[0] + (String(parts) && `#${parts}`);

  function changeView(name, value) {
    if (value) view.set(name, value);
    else view.delete(name);
    draw();
    history.replaceState(null, "", addressOf(view));
  }

  function followAddress() {
    view = new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
    const id = view.get("session");
    view.delete("session");
    for (const field of fields) {
      field.value = view.get(field.name) ?? "";
      if (field.selectedIndex === -1) field.value = "";
    }
    if (String(view) !== drawn) draw();
    if (id === null) return panel.close();
    const session = sessions.find((candidate) => candidate.id === id);
    const body = session ? panelOf(session, sessions) : missingPanel(id);
    byId("panel-body").replaceChildren(...present(body));
    if (!panel.open) panel.showModal();
    panel.scrollTop = 0;
  }

  function jumpTo(target) {
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }

  form.addEventListener("input", ({ target }) => changeView(target.name, target.value));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => {
    history.replaceState(null, "", addressOf(""));
    followAddress();
    form.elements.text.focus();
  });
  table.tHead.addEventListener("click", ({ target: { dataset: { sort } } }) => {
    if (!sort) return;
    const [key, descending] = order();
    const downwards = sort === key ? !descending : ["at", "cost_usd"].includes(sort);
    changeView("sort", (downwards ? "-" : "") + sort);
  });
  byId("more").addEventListener("click", () => {
    const firstNew = table.tBodies[0].rows.length;
    draw(firstNew + 4 * PAGE);
    table.tBodies[0].rows[firstNew].querySelector("a").focus();
  });
  // The browser's own jump would drop the filters, do nothing a second time, and take the focus
  // from the link, where closing the panel should return it.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const wanted = link.getAttribute("href").slice(1), section = byId(wanted);
    if (section && !drawn) return;
    event.preventDefault();
    const parts = link.dataset.selection ? [wanted] : [drawn, !section && wanted];
    const address = addressOf(present(parts).join("&"));
    if (section || address !== location.href) history.pushState(null, "", address);
    followAddress();
    if (section || link.dataset.selection) jumpTo(section ?? byId("sessions"));
  });
  panel.addEventListener("click", (event) => event.target === panel && panel.close());
  panel.addEventListener("close", () => {
    const isNamed = new URLSearchParams(location.hash.slice(1)).has("session");
    if (!panel.open && isNamed) history.replaceState(null, "", addressOf(view));
  });
  addEventListener("hashchange", followAddress);
  followAddress();
  const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (drawn && isNewVisit && !panel.open) jumpTo(byId("sessions"));
}

byId("skipped")?.addEventListener("click", () => (byId("coverage").open = true));
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || usual) === "dark" ? "light" : "dark";
});
// The file may be opened long after it was written.
const expired = byId("expired");
if (expired && Date.now() > Date.parse(expired.dataset.after)) expired.hidden = false;
if (byId("list")) startList(JSON.parse(byId("session-data").textContent));
