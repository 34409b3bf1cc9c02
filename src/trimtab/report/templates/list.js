// The list of sessions, with its search, filters and address.
const PAGE = 25;

const SELECTIONS = ["alert", "problem", "digest", "lane", "idle", "use"];

function excerptPart(session, terms) {
  const { kind, source, text } = excerptOf(session, terms);
  const where = present([kind, source !== session.id && source]).join(" ");
  return text !== session.title && element("p", { className: "excerpt" }, element("q", {}, text), ` (${where})`);
}

// A later session may only mention the subject in its notes.
function latestWorkPart(found, terms) {
  const newestFirst = terms.length ? found.toSorted((a, b) => b.at.localeCompare(a.at)) : [];
  const session = newestFirst.find((candidate) => hasEvery(candidate, terms, OF_ITS_WORK));
  if (!session || session === newestFirst[0]) return [];
  return [
    `The last session with this in its title, commits or file names was on ${session.at.slice(0, 10)}: `,
    element("a", { href: linkTo(session) }, excerptOf(session, terms).text),
  ];
}

const ELSEWHERE = {
  problem: "It is part of a recurring problem",
  commit: "It is in a commit that belongs to no session",
};
let placesElsewhere = [];

function elsewhereParts(terms, nothingFound) {
  if (!terms.length) return [];
  const lines = Object.entries(ELSEWHERE).map(([kind, lead]) => {
    const place = placesElsewhere.find((it) => it.passages[0][0] === kind && hasEvery(it, terms));
    const [, source, text] = place?.passages[0] ?? [];
    return place && element("p", {}, `${lead} (${source}): ${text.split("\n")[0]}`);
  });
  const limit = "The lines that commits changed are not searched. To search those, run git log -G WORD.";
  return present([...lines, nothingFound && note(limit)]);
}

function rowOf(session, terms) {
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
      flag && element("span", { className: "note" }, flag),
      terms.length > 0 && excerptPart(session, terms)),
    [session.category, session.harness, session.outcome].map((text) =>
      element("td", { title: text ?? "" }, text && element("span", { className: "clipped" }, text))),
    element("td", { className: "number" }, session.cost_usd !== undefined && dollars(session.cost_usd)),
    element("td", {}, session.at));
}

// The address holds the whole view, so that a reload, Back and a copied link all restore it.
function startList(sessions) {
  const form = byId("filters"), panel = byId("panel"), table = byId("list"), lastWeek = byId("last-week");
  const fields = [...form.querySelectorAll("input, select")];
  const choices = ["agent", "category", "harness", "outcome", "band"].filter((name) => form.elements[name]);
  let view, drawn;

  for (const session of sessions) {
    const { grade, agent, use } = session;
    session.band = grade === undefined ? "none"
      : grade < Number(form.dataset.threshold) ? "low"
      : grade < Number(form.dataset.high) ? "middle" : "high";
    (session.selections ??= []).push(`use=${use}`, ...present([agent && `agent=${agent}`]));
  }
  for (const name of choices.filter((name) => form.elements[name].length === 1)) {
    const values = present([...new Set(sessions.map((session) => session[name]))]).sort();
    form.elements[name].append(...values.map((value) => new Option(value, value)));
  }

  // A saved link may name a problem that has gone. It then selects nothing, and not everything.
  function selection() {
    const isGone = ([name, value]) =>
      SELECTIONS.includes(name) || (name === "agent" && form.elements.agent?.value !== value);
    return [...view].find((pair) => linkOf(pair.join("=")) || isGone(pair))?.join("=");
  }

  function order() {
    const [, minus, key] = (view.get("sort") ?? "").match(/^(-?)(\w+)$/) ?? [];
    return table.querySelector(`[data-sort="${key}"]`) ? [key, minus === "-"] : ["at", true];
  }

  function matching(terms) {
    const wanted = Object.fromEntries(new FormData(form)), chosen = selection();
    return sessions.filter((session) =>
      (!chosen || session.selections?.includes(chosen)) &&
      choices.every((name) => !wanted[name] || session[name] === wanted[name]) &&
      (!wanted.health || wanted.health.includes(session.health_grade)) &&
      session.at >= wanted.from && (!wanted.to || session.at.slice(0, 10) <= wanted.to) &&
      (!view.has("week") || session.at >= lastWeek.dataset.from) &&
      hasEvery(session, terms));
  }

  function draw(shown = PAGE) {
    const [key, descending] = order();
    const terms = parseQuery(form.elements.text.value);
    const found = matching(terms).sort(({ [key]: a }, { [key]: b }) => {
      if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
      return (typeof a === "string" ? a.localeCompare(b) : a - b) * (descending ? -1 : 1);
    });
    table.tBodies[0].replaceChildren(...found.slice(0, shown).map((session) => rowOf(session, terms)));
    const chosen = selection(), caption = linkOf(chosen)?.dataset.caption;
    const filtered = chosen || view.has("week") || fields.some((field) => field.value);
    byId("found").textContent = chosen && !caption && !found.length
      ? `The ${chosen.split("=")[0]} in this link is no longer in the report.`
      : (found.length ? plural(found.length, "session") : "No session") + (filtered ? ` ${caption ?? "found"}` : "");
    byId("latest-work").replaceChildren(...latestWorkPart(found, terms));
    byId("elsewhere").replaceChildren(...elsewhereParts(terms, !found.length));
    lastWeek.ariaPressed = view.has("week");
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
  form.elements.text.addEventListener("keydown", (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    table.querySelector("tbody a")?.focus();
  });
  lastWeek.addEventListener("click", () => changeView("week", view.has("week") ? "" : "last"));
  // The headings are one stop for the Tab key, and the arrow keys move among them.
  table.tHead.addEventListener("keydown", ({ key, target }) => {
    const buttons = [...table.querySelectorAll("[data-sort]")].filter((button) => button.offsetParent);
    buttons[buttons.indexOf(target) + { ArrowLeft: -1, ArrowRight: 1 }[key]]?.focus();
  });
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
    if (section instanceof HTMLDetailsElement) section.open = true;
    if (section && !drawn) return;
    event.preventDefault();
    const parts = link.dataset.selection ? [wanted] : [drawn, !section && wanted];
    const address = addressOf(present(parts).join("&"));
    const { panels = panel.open ? NaN : 0 } = history.state ?? {};
    const state = wanted.startsWith("session=") ? { panels: panels + 1 } : null;
    if (section || address !== location.href) history.pushState(state, "", address);
    followAddress();
    if (section || link.dataset.selection) jumpTo(section ?? byId("sessions"));
  });
  panel.addEventListener("click", (event) => event.target === panel && panel.close());
  // Closing takes back the steps that opened it. After a link from outside, it leads to its row.
  panel.addEventListener("close", () => {
    const id = new URLSearchParams(location.hash.slice(1)).get("session");
    if (panel.open || id === null) return;
    if (history.state?.panels) return history.go(-history.state.panels);
    history.replaceState(null, "", addressOf(view));
    const row = [...table.querySelectorAll("a.badge")].find((link) => link.hash === linkTo({ id }));
    jumpTo(byId("sessions"));
    row?.focus();
  });
  addEventListener("hashchange", followAddress);
  followAddress();
  const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (drawn && isNewVisit && !panel.open) jumpTo(byId("sessions"));
  const isPhone = matchMedia("(max-width: 600px)").matches;
  byId("more-filters").open = !isPhone || fields.some((field) => field.value && field.name !== "text");

  table.ariaBusy = true;
  unpackPassages(byId("passage-data").textContent).then(([elsewhere = [], ...unpacked]) => {
    placesElsewhere = elsewhere.map((passage) => ({ passages: [passage] }));
    unpacked.forEach((passages, n) => passages.length && Object.assign(sessions[n], { passages, lines: null }));
    if (form.elements.text.value) draw();
    if (panel.open) followAddress();
    table.ariaBusy = false;
  });
}
