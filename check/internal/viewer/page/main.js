// Ties the diagram and the panel to the keys, the controls and the address.

const run = JSON.parse(byId("run").textContent);
const failingShard = run.shards.findIndex((s) => s.failure);
const diagram = new Diagram(goTo);
let shard, panel, current, addressTimer;

function openShard(index, step) {
  if (!run.shards[index]) return;
  shard = run.shards[index];
  panel = new Panel(shard, goTo);
  byId("shard").selectedIndex = index;
  byId("position").max = shard.steps.length - 1;
  diagram.load(shard, byId("bookkeeping").checked);
  goTo(shard.steps[step] ? step : shard.failure?.step ?? 0);
}

function goTo(step) {
  if (!shard.steps[step]) return;
  if (diagram.rows[diagram.rowOf[step]] !== step) {
    byId("bookkeeping").checked = true;
    diagram.load(shard, true);
  }
  current = step;
  byId("position").value = step;
  byId("counter").value = `${step} / ${shard.steps.length - 1}`;
  diagram.show(step);
  panel.show(step);
  // Browsers limit how often a page may change its address.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${byId("shard").selectedIndex}/${step}`), 200);
}

function followAddress() {
  const [, index, step] = location.hash.match(/^#(\d+)\/(\d+)$/)?.map(Number) ?? [];
  openShard(run.shards[index] ? index : Math.max(0, failingShard), step);
}

// goNear goes to a step, or to the one above if it is hidden.
function goNear(step) { goTo(diagram.rows[diagram.rowOf[step]]); }

function move(rows) {
  goTo(diagram.rows[Math.min(Math.max(diagram.rowOf[current] + rows, 0), diagram.rows.length - 1)]);
}

function moveInLane(direction) {
  const inLane = diagram.rows.filter((n) => shard.steps[n].lane === shard.steps[current].lane);
  goTo(inLane[inLane.indexOf(current) + direction]);
}

function find(direction) {
  const wanted = byId("find").value.toLowerCase();
  const { steps, messages } = shard;
  const matches = ({ label, args = [], place = "", recv, send = [] }) =>
    [label, place, ...args, ...[recv ?? [], send].flat().map((m) => messages[m].text)].some((text) => text.toLowerCase().includes(wanted));
  const found = steps.map((_, i) => (current + direction * (i + 1) + steps.length) % steps.length).find((n) => matches(steps[n]));
  byId("find").ariaInvalid = found === undefined;
  goTo(found);
}

function showBookkeeping() {
  diagram.load(shard, byId("bookkeeping").checked);
  goNear(current);
}

const commands = [
  [["ArrowDown", "ArrowRight", "j"], "next step", () => move(+1)],
  [["ArrowUp", "ArrowLeft", "k"], "previous step", () => move(-1)],
  [["J"], "this replica's next step", () => moveInLane(+1)],
  [["K"], "this replica's previous step", () => moveInLane(-1)],
  [["PageDown"], "a screen on", () => move(diagram.pageSize())],
  [["PageUp"], "a screen back", () => move(-diagram.pageSize())],
  [["Home"], "the initial state", () => move(-Infinity)],
  [["End"], "the last step", () => move(Infinity)],
  [["f"], "the failing step", () => openShard(failingShard)],
  [["s"], "where the message received was sent", () => goTo(shard.messages?.[shard.steps[current].recv]?.sent)],
  [["r"], "where the message sent is received", () => goTo(shard.steps[current].send?.flatMap((m) => shard.messages[m].arrivals ?? [])[0])],
  [["]"], "next shard", () => openShard(byId("shard").selectedIndex + 1)],
  [["["], "previous shard", () => openShard(byId("shard").selectedIndex - 1)],
  [["b"], "show or hide bookkeeping", () => byId("bookkeeping").click()],
  [["e"], "show or hide the rest of the state", () => { byId("rest").open = !byId("rest").open; }],
  [["/"], "find; Enter for the next, Shift+Enter for the previous, Esc to leave", () => byId("find").select()],
  [["?"], "these keys", () => byId("keys").showModal()],
];

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (shortcut || byId("keys").open) return;
  if (target === byId("find")) {
    if (key === "Enter") find(event.shiftKey ? -1 : +1);
    if (key === "Escape") byId("scroller").focus();
    return;
  }
  // The picker needs its arrows, and the panel needs them to scroll.
  if (key.length > 1 && target.matches("select, aside")) return;
  const command = commands.find(([keys]) => keys.includes(key));
  if (!command) return;
  event.preventDefault();
  command[2]();
});

byId("keys").querySelector("dl").append(...commands.flatMap(([keys, meaning]) =>
  [element("dt", {}, keys.join(" ").replaceAll("Arrow", "")), element("dd", {}, meaning)]));
byId("shard").append(...run.shards.map((s) => new Option(s.failure ? `${s.name} ✕` : s.name)));
byId("shard-picker").hidden = run.shards.length === 1 && !run.shards[0].name;
byId("verdict").disabled = failingShard < 0;
byId("verdict").classList.toggle("accepted", !run.failed);

byId("shard").onchange = ({ target }) => openShard(target.selectedIndex);
byId("verdict").onclick = () => openShard(failingShard);
byId("bookkeeping").onchange = showBookkeeping;
byId("position").oninput = ({ target }) => goNear(target.valueAsNumber);
byId("previous").onclick = () => move(-1);
byId("next").onclick = () => move(+1);
byId("rest").ontoggle = () => panel.showState();
byId("show-keys").onclick = () => byId("keys").showModal();
addEventListener("hashchange", followAddress);
followAddress();
