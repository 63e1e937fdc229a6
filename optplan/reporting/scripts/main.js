// Wiring the controls to the charts.

const byId = (id) => document.getElementById(id);

function startFilter() {
  const [search, fate, user] = ["search", "fate", "user"].map(byId);
  const users = [...new Set(reservations.map((each) => each.user))].filter(Boolean).sort(alphabet.compare);
  for (const name of users) user.add(new Option(name, name));
  user.hidden = !users.length;
  const filter = () => {
    const words = search.value.trim().toLowerCase();
    const allows = (choice, value) => !choice.value || choice.value === value;
    view.filter((each) => each.words.includes(words) && allows(fate, each.fate) && allows(user, each.user));
  };
  for (const control of [search, fate, user]) control.addEventListener("input", filter);
  // A browser may have kept the controls' values over a reload.
  filter();
}

const actions = {
  earlier: () => view.pan(-0.5),
  later: () => view.pan(0.5),
  "zoom-out": () => view.zoom(2),
  "zoom-in": () => view.zoom(0.5),
  whole: () => view.show(...data.whole),
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);

startOverview(startLoad()[0].total);
const gantt = new Gantt(byId("gantt"));
view.painters.push(() => gantt.paint());
if (byId("prices")) startPrices(byId("prices"));
if (byId("progress")) startProgress(byId("progress"));
for (const table of document.querySelectorAll("table")) {
  startTable(table, (reservation) => {
    gantt.reveal(reservation);
    byId("gantt").scrollIntoView({ block: "center" });
  });
}
startFilter();

new ResizeObserver(() => view.repaint()).observe(axis.canvas);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.paint());
view.paint();
