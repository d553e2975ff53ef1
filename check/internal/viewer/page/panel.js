// The current step, the failure, and the table of every replica's state.

const ITEMS_SHOWN = 12;
const ITEMS_PER_CLICK = 200;
const naturally = new Intl.Collator("en", { numeric: true }).compare;

function byId(id) { return document.getElementById(id); }

// Children that are strings become text nodes, so a trace's text is never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

class Panel {
  constructor(shard, onPick) {
    this.shard = shard;
    this.onPick = onPick;
    this.state = new State(shard);
    this.limits = new Map(); // for the bags that the reader has opened up
    const items = shard.items ?? [];
    this.rank = [];
    [...items.keys()].sort((a, b) => naturally(items[a].text, items[b].text)).forEach((item, i) => { this.rank[item] = i; });
    this.sharedRows = new Set(shard.steps.flatMap((step) => step.changes ?? []).filter((c) => c.lane === NO_LANE).map((c) => c.row));
  }

  show(n) {
    this.state.moveTo(n);
    this.showFailure(n);
    this.showStep(n);
    this.showState();
  }

  link(n, text = `step ${n}`) {
    return element("button", { className: "link", onclick: () => this.onPick(n) }, text);
  }

  showFailure(n) {
    const { step, headline, reason, facts = [], definition, loopTo, loopAction } = this.shard.failure ?? {};
    const box = byId("failure");
    box.hidden = step !== n;
    if (box.hidden) return;
    box.replaceChildren(element("h2", {}, headline));
    if (reason) box.append(element("p", {}, reason));
    if (loopTo === n) box.append(element("p", {}, "It stays in this state for ever."));
    if (loopTo < n) box.append(element("p", {}, "From here it returns to the state after ", this.link(loopTo), loopAction ? `, by ${loopAction},` : ",", " for ever."));
    box.append(element("dl", {}, ...facts.flatMap((fact) => [element("dt", {}, fact.expression), element("dd", {}, fact.value)])));
    if (!definition) return;
    box.append(element("details", { className: "faint", open: !reason || facts.length === 0 },
      element("summary", {}, `The definition, at ${definition.place}`), element("pre", {}, definition.text)));
  }

  showStep(n) {
    const { lanes, messages, steps } = this.shard;
    const { lane, label, place = "", args = [], recv, send = [] } = steps[n];
    const line = (...parts) => element("p", {}, ...parts);
    const code = (text) => element("code", {}, text);
    const lines = args.filter((arg) => !label.includes(arg) && arg !== "{}").map((arg) => line(code(arg)));
    if (recv !== undefined) {
      const { text, from, sent } = messages[recv];
      lines.push(line("Receives ", code(text), ...(sent ? [`, sent by ${lanes[from] ?? "someone"} at `, this.link(sent)] : [", which no earlier step sends"])));
    }
    for (const { text, to, arrivals } of send.map((m) => messages[m])) {
      const fate = arrivals?.flatMap((at, i) => [i ? " and " : ", which arrives at ", this.link(at)]) ?? [", which never arrives"];
      lines.push(line("Sends ", code(text), to === NO_LANE ? "" : ` to ${lanes[to]}`, ...fate));
    }
    const who = lane === NO_LANE ? "" : ` · ${lanes[lane]}`;
    byId("step").replaceChildren(element("h2", {}, `Step ${n}${who} · ${label} `, element("span", { className: "faint" }, place)), ...lines);
  }

  showState() {
    const { rows = [], steps } = this.shard;
    const changes = this.state.step > 0 ? steps[this.state.step].changes ?? [] : [];
    const main = [...rows.keys()].filter((row) => rows[row].main);
    const rest = [...rows.keys()].filter((row) => !rows[row].main);
    this.fill(byId("main-state"), main, changes);
    this.fill(byId("rest-state"), byId("rest").open ? rest : [], changes);
    const changed = new Set(changes.filter((c) => !rows[c.row].main).map((c) => rows[c.row].name));
    byId("rest-changes").textContent = changed.size ? `· changed: ${[...changed].join(", ")}` : "";
    byId("rest").hidden = rest.length === 0;
  }

  fill(table, rows, changes) {
    const { lanes, steps } = this.shard;
    const acting = steps[this.state.step].lane;
    const heads = (lanes.length ? lanes : ["value"]).map((name, lane) =>
      element("th", { scope: "col", className: lane === acting ? "current" : "" }, name));
    const body = rows.map((row) => {
      const { name, hint } = this.shard.rows[row];
      const here = changes.filter((c) => c.row === row);
      const cells = (this.sharedRows.has(row) ? [NO_LANE] : [...lanes.keys()]).map((lane) =>
        element("td", { colSpan: lane === NO_LANE ? heads.length : 1 }, ...this.items(lane, row, here.find((c) => c.lane === lane))));
      return element("tr", { className: here.length ? "changed" : "" }, element("th", { scope: "row", ...(hint && { title: hint }) }, name), ...cells);
    });
    table.replaceChildren(element("thead", {}, element("tr", {}, element("th", {}), ...heads)), element("tbody", {}, ...body));
  }

  // items shows what the step changed before all else, then the last of the rest.
  items(lane, row, { add = [], remove = [] } = {}) {
    const bag = this.state.bag(lane, row);
    const [added, removed] = [new Set(add), new Set(remove)];
    const inOrder = (a, b) => this.rank[a] - this.rank[b];
    const kept = [...bag.keys()].filter((item) => !added.has(item)).sort(inOrder);
    const all = [...kept, ...remove, ...add];
    const limit = this.limits.get(bag) ?? ITEMS_SHOWN;
    const shown = [...new Set(all.slice(-limit))].sort((a, b) => added.has(a) - added.has(b) || inOrder(a, b));
    const nodes = shown.map((item) => {
      const { text, hint } = this.shard.items[item];
      return element(added.has(item) ? "ins" : removed.has(item) ? "del" : "span", { className: "item", ...(hint && { title: hint }) }, text);
    });
    if (all.length <= limit) return nodes;
    const onclick = () => {
      this.limits.set(bag, limit + ITEMS_PER_CLICK);
      this.showState();
    };
    return [element("button", { className: "link", onclick }, `${all.length - limit} more…`), " ", ...nodes];
  }
}

