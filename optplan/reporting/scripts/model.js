// The reservations, and what the reader has chosen to see of them.

/** A placement as what its gangs hold and when. */
function holdings(stages, gangs = []) {
  return gangs.map(([stage, start, number]) => {
    const [, concurrency, length] = stages[stage];
    return { stage, start, end: start + length, containers: number * concurrency };
  });
}

function extent(spans) {
  return spans.reduce(([first, last], { start, end }) => [Math.min(first, start), Math.max(last, end)], [Infinity, -Infinity]);
}

const reservations = data.reservations.map((each) => {
  const [gangs, promised] = [holdings(each.stages, each.gangs), holdings(each.stages, each.promised)];
  const [arrival, deadline] = each.window;
  return {
    ...each,
    gangs,
    promised,
    begins: gangs.length ? extent(gangs)[0] : arrival,
    reach: extent([...gangs, ...promised, { start: arrival, end: deadline }, { start: deadline, end: arrival }]),
    words: [each.id, each.user, each.reason?.[0]].join("\n").toLowerCase(),
    matches: true,
  };
});

/** What these reservations hold of one resource, in the plan ("gangs") or before it ("promised"). */
function blocksOf(some, placement, resource) {
  return some.flatMap((each) =>
    each[placement].map(({ stage, start, end, containers }) => [start, end, containers * each.stages[stage][3][resource], each.period]),
  );
}

const view = {
  start: data.opening[0],
  end: data.opening[1],
  matching: reservations,
  painters: [],
  isDue: false,

  get length() {
    return this.end - this.start;
  },

  /** From a few milliseconds up to well beyond the plan, and within what a Date can hold. */
  show(start, end) {
    const [first, last] = data.whole;
    const length = Math.min(Math.max(end - start, Math.min(data.step, last - first)), 1000 * (last - first), 4e15);
    const middle = Math.min(Math.max((start + end) / 2, -2e15), 2e15);
    [this.start, this.end] = [middle - length / 2, middle + length / 2];
    this.repaint();
  },

  zoom(factor, around = this.start + this.length / 2) {
    if (factor < 1 && this.length <= data.step) return;
    this.show(around - (around - this.start) * factor, around + (this.end - around) * factor);
  },

  pan(share) {
    this.show(this.start + share * this.length, this.end + share * this.length);
  },

  /** Its window, unless that is much longer than the plan. */
  focus(reservation) {
    const isEndless = reservation.reach[1] - reservation.reach[0] > data.whole[1] - data.whole[0];
    const [start, end] = isEndless ? data.whole : reservation.reach;
    this.show(start - (end - start) / 10, end + (end - start) / 10);
  },

  overlaps({ reach: [start, end], period }) {
    const isWhole = this.start <= data.whole[0] && data.whole[1] <= this.end;
    return isWhole || period || (start < this.end && this.start < end);
  },

  /** If it would hide every match, the view moves to the first. */
  filter(test) {
    for (const each of reservations) each.matches = test(each);
    this.matching = reservations.filter((each) => each.matches);
    if (this.matching.length && !this.matching.some((each) => this.overlaps(each))) {
      const { begins } = this.matching.reduce((one, other) => (other.begins < one.begins ? other : one));
      this.pan((begins - this.start) / this.length - 0.3);
    }
    this.repaint();
  },

  /** Many changes within one frame cost one painting. */
  repaint() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => this.paint());
  },

  paint() {
    this.isDue = false;
    for (const painter of this.painters) painter();
  },
};
