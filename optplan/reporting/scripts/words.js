// The page's data, and its numbers and times as people read them.

const data = JSON.parse(document.getElementById("data").textContent);

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const UNITS = [["d", DAY], ["h", HOUR], ["m", MINUTE], ["s", SECOND], ["ms", 1]];

const count = new Intl.NumberFormat("en-US").format;
const rough = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 }).format;
const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 }).format;
const percent = new Intl.NumberFormat("en-US", { style: "percent" }).format;

const isMemory = (resource) => data.resources[resource] === "memory";

/** Exact, for a tooltip. */
const amount = (resource, number) => count(number) + (isMemory(resource) ? " MB" : "");

/** Short, for an axis. */
function briefAmount(resource, number) {
  if (!isMemory(resource) || !number) return brief(number);
  const power = Math.max(Math.min(Math.floor(Math.log2(number) / 10), 3), 0);
  return `${rough(number / 1024 ** power)} ${["MB", "GB", "TB", "PB"][power]}`;
}

/** Such as 1h30m. */
function duration(milliseconds) {
  let [text, rest] = ["", Math.abs(milliseconds)];
  for (const [unit, size] of UNITS) {
    if (rest >= size) text += Math.floor(rest / size) + unit;
    rest %= size;
  }
  return (milliseconds < 0 ? "-" : "") + (text || "0");
}

/** In UTC, and no finer than it needs. */
function instant(time) {
  if (!data.hasDates) return duration(time);
  return new Date(time).toISOString().replace("T", " ").replace(/(:00)?\.000Z$|Z$/, "");
}

/** The day is said once. */
function interval(start, end) {
  const [first, last] = [instant(start), instant(end)];
  return `${first} to ${last.replace(`${first.split(" ")[0]} `, "")}`;
}

/** Children that are strings become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
