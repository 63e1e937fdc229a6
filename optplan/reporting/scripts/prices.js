// The prices of one limit over time, with the resources stacked.

const RESOURCE_COLOURS = 6;

function startPrices(lane) {
  const [plot, choice] = [new TimePlot(lane.querySelector("canvas")), lane.querySelector("select")];
  let loads;
  const choose = () => {
    loads = data.prices[choice.selectedIndex].blocks.map((blocks) => new Load(blocks));
    view.repaint();
  };
  choice.addEventListener("change", choose);
  choose();
  // Adding and taking away fractions leaves crumbs where the price is 0.
  const clean = (price) => (price < 1e-9 ? 0 : price);

  view.painters.push(() => {
    plot.begin();
    const tops = [];
    for (const load of loads) {
      tops.push(means(plot.columns(load)).map((price, index) => clean(price) + (tops.at(-1)?.[index] ?? 0)));
    }
    const most = Math.max(...tops.at(-1)) || 1;
    plot.scale(0, most);
    for (const level of roundTicks(0, most, 4)) plot.rule(level, brief(level));
    tops.forEach((levels, resource) => plot.area(levels, `resource-${resource % RESOURCE_COLOURS}`, tops[resource - 1]));
    plot.finish();
  });

  explainOnHover(plot.canvas, (event) => {
    const time = plot.pointedAt(event);
    if (time === null) return null;
    const rows = loads.map((load, resource) => [data.resources[resource], rough(clean(load.at(time)))]);
    return { title: `Price of 1% for an hour, at ${instant(onGrid(time))}`, rows };
  });
}
