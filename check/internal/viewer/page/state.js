// The state of a shard after any step. Moving costs only the changes on the way.

const NO_LANE = -1;

class State {
  constructor(shard) {
    this.shard = shard;
    this.step = -1;
    this.bags = new Map();
  }

  // bag maps each item that a lane has in a row to how many times it has it.
  bag(lane, row) {
    const key = row * (this.shard.lanes.length + 1) + lane + 1;
    if (!this.bags.has(key)) this.bags.set(key, new Map());
    return this.bags.get(key);
  }

  moveTo(step) {
    while (this.step < step) this.apply(++this.step, +1);
    while (this.step > step) this.apply(this.step--, -1);
  }

  apply(step, direction) {
    for (const { lane, row, add = [], remove = [] } of this.shard.steps[step].changes ?? []) {
      const bag = this.bag(lane, row);
      const count = (item, by) => {
        const total = (bag.get(item) ?? 0) + by;
        if (total === 0) bag.delete(item);
        else bag.set(item, total);
      };
      for (const item of add) count(item, direction);
      for (const item of remove) count(item, -direction);
    }
  }
}

