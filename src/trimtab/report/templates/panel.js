// A session's panel. Session text enters the page only as text nodes.
const LETTER_TONES = { A: "good", B: "good", C: "warn", D: "warn", F: "bad" };
const OUTCOME_TONES = { completed: "good", abandoned: "warn", errored: "bad" };
const BAND_TONES = { high: "good", middle: "good", low: "warn", none: "quiet" };
const UNGRADED = {
  unreadable: "Its transcript could not be read, which says nothing about the work.",
  unsettled: "It may still be running.",
  outage: "It never got to work.",
  refused: "It refused to start.",
  answered: "It was asked a question and simply answered it.",
  bad_grade: "Its record holds a grade that is not a number from 0 to 1.",
  no_evidence: "Nothing shows what it did or did not do.",
};
const GRADED_BY = {
  rating: "by your rating",
  judge: "by the judge",
  git: "from its commits",
  recorded: "as given in its record",
  transcript: "from its transcript",
  journal: "from its journal",
  record: "from its record",
};
const CLASSIFIED_BY = {
  label: "by your label",
  declared: "as its record or journal says",
  intent: "by what it was asked to do",
  judge: "by the judge",
  model: "as learnt from this workspace's labels",
  rules: "guessed from its words and file names",
  none: "too little text to tell",
};
const NOT_STEERING = {
  interactive: "A person was at the keyboard, so it does not count towards the advice.",
  other_project: "It ran outside this workspace, so it does not count towards the advice.",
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
      "Scored on": chips(session.basis.map((name) => chip(words(name)))),
      Penalties: session.health_grade &&
        (chips(penalties.map(([name, cost]) => chip(`−${cost} ${words(name)}`, "bad"))) || "None"),
      "Tool calls": `${count(session.tool_calls ?? 0)}, of which ${session.tool_failures ?? 0} failed`,
      Retries: session.retries || null,
      "Edited repeatedly": session.edit_churn > 0 && plural(session.edit_churn, "file"),
      "Failures in a row": session.max_failure_streak > 1 && session.max_failure_streak,
      "Most context used": pressure !== undefined && `${Math.round(pressure * 100)}%`,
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
  const size = lines !== undefined && (lines ? `${plural(lines, "line")} of new work` : "no lines of new work");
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
      "By Trimtab's rules": ![session.grade, undefined].includes(session.evidence_grade) &&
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
      element("span", { className: "note" }, how),
    ),
    session.category_source === "rules" && note("Each line names a part of its journal, commits or files, and the words there that point to this category:"),
    bullets(session.category_reasons),
    session.recommended_category && note(`It was advised to do ${session.recommended_category}.`),
  ];
}

function duration(seconds) {
  if (seconds === undefined) return null;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function accountPart({ passages = [] }) {
  const [, , text] = passages.find(([kind]) => ["journal", "reply"].includes(kind)) ?? [];
  return text && element("details", {}, element("summary", {}, "In its own words"),
    text.split("\n").slice(0, 200).map((line) => element("p", { className: "excerpt" }, line)));
}

function panelOf(session, sessions) {
  const concerns = (session.selections ?? []).map((name) => byId(name.replace("=", "-")));
  const notices = [
    ...present(concerns).map((entry) => entry.querySelector(".message").textContent),
    session.set_aside && "An alert keeps it out of the heartbeat and the advice.",
    NOT_STEERING[session.not_steering],
  ];
  const circumstances = [
    `${session.at} UTC`, session.agent, session.harness, duration(session.duration_seconds),
  ];
  return [
    element("h2", { id: "panel-title" }, session.title || session.id),
    note(present(circumstances).join(" · ")),
    session.subjects && [element("h3", {}, "What it committed"), subjectsPart(session)],
    accountPart(session),
    element("h3", {}, "Grade: what the work was worth, from 0 to 1"), gradePart(session, sessions),
    element("h3", {}, "Health: how smoothly it ran, from A to F"), healthPart(session),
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
