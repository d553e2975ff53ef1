// The lanes, steps and arrows. Only the rows in view are ever in the document.

const ROW = 24;
const HEADING = 32;
const GUTTER = 64;
const MIN_LANE = 80;
const LABEL = 250; // room for the last lane's labels

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

class Diagram {
  constructor(onPick) {
    this.scroller = byId("scroller");
    this.picture = byId("diagram");
    this.scroller.addEventListener("scroll", () => this.draw());
    this.picture.addEventListener("click", ({ target }) => {
      if (target.dataset.step) onPick(Number(target.dataset.step));
    });
    new ResizeObserver(() => this.layOut()).observe(this.scroller);
  }

  // load lists the steps that get a row. A hidden step maps to the row above it.
  load(shard, withBookkeeping) {
    this.shard = shard;
    this.rows = [];
    this.rowOf = shard.steps.map((step, n) => {
      if (withBookkeeping || !step.quiet) this.rows.push(n);
      return this.rows.length - 1;
    });
    this.layOut();
  }

  layOut() {
    const { lanes } = this.shard;
    const gaps = Math.max(0, lanes.length - 1);
    this.laneWidth = Math.max(MIN_LANE, (this.scroller.clientWidth - GUTTER - LABEL) / Math.max(1, gaps));
    this.width = Math.max(this.scroller.clientWidth, GUTTER + gaps * this.laneWidth + LABEL);
    byId("canvas").style.cssText = `width: ${this.width}px; height: ${this.rows.length * ROW + ROW / 2}px`;
    byId("lanes").style.width = `${this.width}px`;
    byId("lanes").replaceChildren(...lanes.map((name, lane) =>
      element("b", { style: `left: ${this.x(lane) - 4}px; max-width: ${this.laneWidth - 8}px`, title: name }, name)));
    this.draw();
  }

  x(lane) { return GUTTER + Math.max(0, lane) * this.laneWidth; }

  // y is measured from the first row drawn, because SVG coordinates lose precision far down.
  y(step) { return (this.rowOf[step] - this.first + 0.5) * ROW; }

  pageSize() { return Math.max(1, Math.floor((this.scroller.clientHeight - HEADING) / ROW) - 1); }

  show(step) {
    this.current = step;
    const { scrollTop, scrollLeft, clientWidth, clientHeight } = this.scroller;
    const top = this.rowOf[step] * ROW;
    const height = clientHeight - HEADING;
    const nearest = Math.min(Math.max(scrollTop, top + 3 * ROW - height), top - 2 * ROW);
    this.scroller.scrollTop = Math.abs(nearest - scrollTop) > 4 * ROW ? top - 0.7 * height : nearest;
    const x = this.x(this.shard.steps[step].lane);
    this.scroller.scrollLeft = Math.min(Math.max(scrollLeft, x + LABEL - clientWidth), x - GUTTER);
    this.draw();
  }

  draw() {
    this.first = Math.max(0, Math.floor(this.scroller.scrollTop / ROW) - 10);
    const steps = this.rows.slice(this.first, this.first + this.pageSize() + 22);
    const height = steps.length * ROW;
    this.picture.style.cssText = `top: ${this.first * ROW}px; width: ${this.width}px; height: ${height}px`;
    this.picture.replaceChildren(
      ...steps.map((n) => svg("rect", { class: this.classOf(n), "data-step": n, y: this.y(n) - ROW / 2, width: this.width, height: ROW })),
      ...this.shard.lanes.map((_, lane) => svg("path", { class: "lifeline", d: `M${this.x(lane)} 0V${height}` })),
      ...this.loop(),
      ...this.arrows(steps[0], steps.at(-1)),
      ...steps.flatMap((n) => this.event(n)),
    );
  }

  classOf(n) {
    const classes = { current: n === this.current, failing: n === this.shard.failure?.step, quiet: this.shard.steps[n].quiet };
    return Object.keys(classes).filter((name) => classes[name]).join(" ");
  }

  event(n) {
    const step = this.shard.steps[n];
    const [x, y, classes] = [this.x(step.lane), this.y(n), this.classOf(n)];
    const received = step.recv === undefined ? "" : this.shard.messages[step.recv].label;
    return [
      svg("text", { class: "number", x: GUTTER - 18, y }, n),
      svg("circle", { class: classes, cx: x, cy: y, r: step.lane === NO_LANE ? 0 : step.quiet ? 2.5 : 4 }),
      svg("text", { class: classes, x: x + 14, y },
        n === this.shard.failure?.step ? "✕ " : "", step.label, svg("tspan", { dx: 6 }, received)),
    ];
  }

  loop() {
    const { step, loopTo } = this.shard.failure ?? {};
    if (loopTo === undefined) return [];
    return [svg("path", { class: "loop", d: `M2 ${this.y(loopTo) - ROW / 2}V${this.y(step) + ROW / 2}` })];
  }

  // arrows draws the messages that start or end between two steps.
  arrows(first, last) {
    const paths = [];
    const inView = (n) => first <= n && n <= last;
    for (const { from, to, sent, arrivals } of this.shard.messages ?? []) {
      if (from === NO_LANE || to === NO_LANE) continue;
      for (const arrival of arrivals ?? [undefined]) {
        if (!inView(sent) && !inView(arrival)) continue;
        const [x, y] = [this.x(from), this.y(sent)];
        const current = sent === this.current || arrival === this.current ? "current" : "";
        const d = arrival === undefined ? stub(x, y, this.x(to)) : arrow(x, y, this.x(to), this.y(arrival));
        paths.push(svg("path", { class: `arrow ${current}`, d }));
      }
    }
    return paths;
  }
}

// An arrow leaves and arrives between two rows, where it crosses no label.
function arrow(x0, y0, x1, y1) {
  const [side, half] = [Math.sign(x1 - x0), ROW / 2];
  const tip = `${x1 - 3.5 * side} ${y1 - 3.5}`;
  return `M${x0} ${y0}l${half * side} ${half}L${x1 - half * side} ${y1 - half}L${tip}m${-6 * side} -1L${tip}l${-side} -6`;
}

// stub is the start of an arrow that never arrives, ending in a cross.
function stub(x0, y0, x1) {
  return `M${x0} ${y0}l${Math.sign(x1 - x0) * ROW / 2} ${ROW / 2}h${(x1 - x0) * 0.3}m-3 -3l6 6m0 -6l-6 6`;
}

