// Value and bound over the seconds of solving. A point is [seconds, value, bound, source].

function startProgress(canvas) {
  const plot = new Plot(canvas);
  const points = data.progress;
  const lineOf = (part) => points.filter((point) => Number.isFinite(point[part])).map((point) => [point[0], point[part]]);
  const lines = { moved: lineOf(2), accepted: lineOf(1) };
  const levels = Object.values(lines).flat().map(([, level]) => ({ start: level, end: level }));
  const [low, high] = levels.length ? extent(levels) : [0, 0];
  const margin = Math.max((high - low) / 20, high / 1000, 1);
  const seconds = Math.max(points.at(-1)[0], 0.001);

  view.painters.push(() => {
    plot.begin(0, seconds);
    plot.scale(low - margin, high + margin, 22);
    for (const level of roundTicks(low - margin, high + margin, 6)) {
      if (Number.isInteger(level) && level >= 0) plot.rule(level, brief(level));
    }
    for (const time of roundTicks(0, seconds, Math.max((plot.right - LEFT) / TICK_PIXELS, 1))) {
      plot.text(`${rough(time)} s`, plot.x(time), plot.height - 8, "center");
    }
    for (const [stroke, line] of Object.entries(lines)) {
      plot.steps(line.map(([time, level]) => [plot.x(time), level]), stroke, 2);
      if (line.length) plot.box(plot.right - 3, plot.y(line.at(-1)[1]) - 3, 6, 6, stroke);
    }
  });

  explainOnHover(canvas, (event) => {
    const time = plot.pointedAt(event);
    const point = time !== null && points.findLast(([since]) => since <= time);
    if (!point) return null;
    const [since, value, bound, source] = point;
    const shown = (number) => (number === null ? "none yet" : count(number));
    return { title: `From ${since} s`, rows: [["Value", shown(value)], ["Bound", shown(bound)], ["Last improved by", source]] };
  });
}
