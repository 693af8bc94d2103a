/**
 * @typedef {{id: number, rack?: string, live: boolean, leads: number, would_lead: number}} Load
 * @typedef {{name: string, harmed: Object<string, number>, leaders: Object<string, number>}} Loss
 * @typedef {{harm?: string, cause: string, fails: boolean, waiver?: string, summary: string, partitions: number, examples: string[],
 *   triggers: {name: string, partitions: number}[], trigger_count: number, fix: string, scenario: string, replay?: string}} Finding
 */

/** @type {(names: string[], total: number) => string} */
function some(names, total) {
  return names.join(", ") + (total > names.length ? ` and ${total - names.length} more` : "");
}

/** @type {(f: Finding, i: number) => HTMLElement} */
function findingCard(f, i) {
  const triggers = f.triggers.slice(0, 12).map((t) => `${t.name} (${t.partitions})`);
  const card = /** @type {HTMLDetailsElement} */ (el(f.fails ? "details.card.broken" : "details.card",
    el("summary", el(f.fails ? "span.badge.fail" : "span.badge.faint", f.harm ?? "plan"), " ", f.summary, !f.fails && el("em.faint", ` (not counted: ${f.waiver})`)),
    el("p", el("strong", "Partitions: "), some(f.examples, f.partitions)),
    triggers.length > 0 && el("p", el("strong", "Set off by: "), some(triggers, f.trigger_count)),
    el("p", el("strong", "Fix: "), f.fix), el("pre", f.scenario), Boolean(f.replay) && el("pre", f.replay ?? "")));
  card.open = i === 0;
  return card;
}

/** @type {(brokers: Load[], losses: Loss[]) => HTMLElement} */
function leaderChart(brokers, losses) {
  const election = { name: "preferred election", harmed: {}, leaders: Object.fromEntries(brokers.map((b) => [b.id, b.would_lead - b.leads])) };
  const events = [...losses.map((loss) => ({ ...loss, name: `loss of ${loss.name}` })), election];
  const chart = el("div.scroll");
  const picks = events.map((event, i) => button("button.pick", event.name, () => show(i)));

  /** @type {(chosen: number) => void} */
  function show(chosen) {
    picks.forEach((pick, i) => pick.setAttribute("aria-current", String(i === chosen)));
    const event = events[chosen];
    const after = brokers.map((b) => b.leads + (event.leaders[b.id] ?? 0));
    const most = brokers.reduce((n, b, i) => Math.max(n, b.leads, after[i]), 1);
    /** @type {(spec: string, n: number) => HTMLElement} */
    const bar = (spec, n) => {
      const node = el(spec);
      node.style.width = `${(100 * n) / most}%`;
      return node;
    };
    chart.replaceChildren(table("table.loads", ["broker", "leads now", "after", `now (outline), and after the ${event.name} (solid)`], brokers.map((b, i) => {
      const change = after[i] - b.leads;
      return row(`${b.id}${b.rack ? ` (${b.rack})` : ""}${b.live ? "" : ", dead"}`, b.leads,
        change === 0 ? after[i] : `${after[i]} (${change > 0 ? "+" : "−"}${Math.abs(change)})`, el("div", bar("div.bar.now", b.leads), bar("div.bar", after[i])));
    })));
  }

  show(0);
  const harms = ["offline", "writes", "data"];
  return el("div.columns", el("div.scroll", table("table", ["what if", ...harms], events.map((event, i) => row(picks[i], ...harms.map((h) => event.harmed[h] ?? "–"))))), chart);
}

/** @type {(title: string, lines: string[]) => HTMLElement|null} */
function section(title, lines) {
  return lines.length ? el("section", el("h2", title), el("ul", ...lines.map((line) => el("li", line)))) : null;
}

main.append(el("div",
  el("p", `${data.topics} topics, ${data.partitions} partitions, ${data.brokers.length} brokers: ${data.offline} offline, ${data.under_replicated} under-replicated, `,
    `${data.under_min_isr} under min ISR, ${data.not_preferred} not led by the preferred replica.`),
  el("h2", "Findings, by cause"), data.findings.length === 0 && el("p", "There are none."), ...data.findings.map(findingCard),
  el("h2", "Leaders per broker, now and after each loss"), leaderChart(data.brokers, data.losses),
  section("Also", data.notes.map((note) => `${note.text}. Fix: ${note.fix}`)),
  section("Ignored", data.ignored), section("Assumptions", data.assumptions), section("Not judged", data.not_judged)));
