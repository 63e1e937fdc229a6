// Load against capacity, for one resource.

const hasPromises = reservations.some((each) => each.promised.length);

class LoadChart {
  constructor(lane, resource) {
    this.resource = resource;
    this.plot = new TimePlot(lane.querySelector("canvas"));
    this.note = lane.querySelector(".note");
    const own = (boxes) => boxes.map(([start, end, amounts]) => [start, end, amounts[resource]]);
    this.fixedBlocks = own(data.fixed);
    const [capacity, all] = [own(data.capacity), this.withFixed(reservations, "gangs")];
    this.capacity = new Load(capacity);
    this.fixed = new Load(this.fixedBlocks);
    this.total = new Load(all);
    this.excess = new Load(all.concat(capacity.map(([start, end, size]) => [start, end, -size])));
    this.before = hasPromises ? new Load(this.withFixed(reservations, "promised")) : null;
    explainOnHover(this.plot.canvas, (event) => this.details(this.plot.pointedAt(event)));
  }

  withFixed(some, placement) {
    return this.fixedBlocks.concat(blocksOf(some, placement, this.resource));
  }

  /** The fixed load and that of the reservations that pass the filter, or null if all do. */
  get matching() {
    if (view.matching.length === reservations.length) return null;
    if (this.filtered?.by !== view.matching) {
      this.filtered = { by: view.matching, load: new Load(this.withFixed(view.matching, "gangs")) };
    }
    return this.filtered.load;
  }

  paint() {
    const { plot, matching } = this;
    plot.begin();
    const [total, capacity, excess] = [this.total, this.capacity, this.excess].map((load) => plot.columns(load));
    const before = this.before ? plot.columns(this.before) : [];
    const most = Math.max(...peaks(capacity));
    plot.scale(0, Math.max(most, ...peaks(total), ...means(before), 1));
    for (const level of most % 2 ? [0, most] : [0, most / 2, most]) plot.rule(level, briefAmount(this.resource, level));

    const shown = matching ? plot.columns(matching) : total;
    if (matching) plot.area(peaks(total), "others");
    plot.area(peaks(shown), "peak");
    plot.area(means(shown), "accepted");
    plot.area(means(plot.columns(this.fixed)), "fixed");
    const over = total.map(({ peak }, index) => (excess[index].peak > 0 ? peak : 0));
    plot.area(over, "rejected", over.map((peak, index) => Math.max(peak - excess[index].peak, 0)));
    this.isOver = over.some(Boolean);
    plot.steps(means(before).map((level, index) => [LEFT + index, level]), "moved", 1.5);
    plot.steps(peaks(capacity).map((level, index) => [LEFT + index, level]), "ink", 1.5);
    plot.finish();

    const [used, offered] = [this.total, this.capacity].map((load) => load.over(view.start, view.end));
    const peak = `peak ${briefAmount(this.resource, used.peak)}`;
    this.note.textContent = offered.mean ? `${percent(used.mean / offered.mean)} used, ${peak}` : peak;
  }

  details(time) {
    if (time === null) return null;
    const [total, fixed, capacity] = [this.total, this.fixed, this.capacity].map((load) => load.at(time));
    const pixel = view.length / (this.plot.right - LEFT);
    const { peak } = this.total.over(time, time + Math.max(pixel, 1));
    const rows = [
      ["Capacity", capacity],
      fixed > 0 && ["Fixed", fixed],
      ["Planned", total - fixed],
      this.matching && ["of it, matching", this.matching.at(time) - fixed],
      this.before && ["As promised", this.before.at(time) - fixed],
      total > capacity ? ["Over by", total - capacity] : ["Free", capacity - total],
      peak > total && ["Peak load in this pixel", peak],
    ];
    return {
      title: `${data.resources[this.resource]} at ${instant(this.since(time))}`,
      rows: rows.filter(Boolean).map(([name, number]) => [name, amount(this.resource, number)]),
    };
  }

  /** The start of the step, unless something off the grid has changed since. */
  since(time) {
    const loads = [this.total, this.fixed, this.capacity, this.before, this.matching].filter(Boolean);
    return loads.every((load) => load.at(onGrid(time)) === load.at(time)) ? onGrid(time) : Math.floor(time);
  }
}

const means = (columns) => columns.map(({ mean }) => mean);
const peaks = (columns) => columns.map(({ peak }) => peak);

function startLoad() {
  const charts = [...document.querySelectorAll(".load")].map((lane, resource) => new LoadChart(lane, resource));
  view.painters.push(() => {
    for (const chart of charts) chart.paint();
    document.getElementById("others").hidden = view.matching.length === reservations.length;
    document.getElementById("excess").hidden = !charts.some((chart) => chart.isOver);
  });
  return charts;
}
