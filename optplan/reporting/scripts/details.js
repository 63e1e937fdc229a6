// All about one reservation.

const STAGES_SHOWN = 6;

function stageText([containers, concurrency, length, capability]) {
  const sizes = capability.flatMap((size, resource) => (size ? `${amount(resource, size)} ${data.resources[resource]}` : []));
  return `${count(containers)} \u00d7 (${sizes.join(", ") || "nothing"}) for ${duration(length)}, in gangs of ${count(concurrency)}`;
}

/** What runs at that time, in whichever occurrence. */
function runningText({ gangs, period, reach }, time) {
  const within = period ? reach[0] + modulo(time - reach[0], period) : time;
  const running = new Map();
  for (const { stage, start, end, containers } of gangs) {
    if (start <= within && within < end) running.set(stage, (running.get(stage) ?? 0) + containers);
  }
  return [...running].map(([stage, containers]) => `${count(containers)} of stage ${stage}`).join(", ");
}

function reservationDetails(reservation, time = null) {
  const { gangs, promised, stages, period, reason } = reservation;
  const rows = [
    ["Outcome", [reservation.fate, reservation.bond].filter(Boolean).join(", ")],
    reason && ["Reason", reason.join(": ")],
    ["User", reservation.user],
    ["Worth", reservation.worth],
    ["Window", interval(...reservation.window)],
    period && ["Repeats", `every ${duration(period)}`],
    promised.length && reservation.fate !== "kept" && ["Promised", interval(...extent(promised))],
    gangs.length && ["Runs", interval(...extent(gangs))],
    time !== null && ["Containers here", runningText(reservation, time)],
    stages.length > 1 && ["Interpreter", reservation.interpreter],
    ...stages.slice(0, STAGES_SHOWN).map((stage, index) => [`Stage ${index}`, stageText(stage)]),
    stages.length > STAGES_SHOWN && ["", `and ${count(stages.length - STAGES_SHOWN)} more`],
  ];
  return { title: reservation.id, rows: rows.filter((row) => row && row[1]) };
}
