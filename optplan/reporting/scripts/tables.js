// Tables that sort, follow the filter, and show a few rows at a time.

const [FIRST_ROWS, MORE_ROWS] = [12, 200];
const alphabet = new Intl.Collator("en", { numeric: true });

function sortKey(cell) {
  if (cell.dataset.key !== undefined) return Number(cell.dataset.key);
  return cell.className === "n" ? Number(cell.textContent.replaceAll(",", "")) : cell.textContent;
}

function startTable(table, reveal) {
  const body = table.tBodies[0];
  const [tally, more] = [element("span", {}), element("button", {}, "Show more")];
  const foot = element("p", { className: "more note" }, tally, more);
  table.after(foot);
  let [rows, limit, shownFor] = [[...body.rows], FIRST_ROWS, null];

  // Only the rows that show stay in the document.
  const show = () => {
    const matching = rows.filter((row) => reservations[row.dataset.position]?.matches ?? true);
    const shown = matching.slice(0, limit);
    for (const row of shown) row.hidden = false;
    body.replaceChildren(...shown);
    tally.textContent = `${count(shown.length)} of ${count(matching.length)}${matching.length < rows.length ? " that match" : ""}`;
    [foot.hidden, more.hidden, shownFor] = [shown.length === rows.length, shown.length === matching.length, view.matching];
  };
  view.painters.push(() => shownFor === view.matching || show());
  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    show();
  });

  table.tHead.addEventListener("click", ({ target }) => {
    const heading = target.closest("th");
    if (!heading) return;
    const rises = heading.ariaSort ? heading.ariaSort === "descending" : heading.className !== "n";
    for (const each of heading.parentElement.cells) each.ariaSort = null;
    heading.ariaSort = rises ? "ascending" : "descending";
    const keyed = rows.map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
    keyed.sort(([one], [other]) => (rises ? 1 : -1) * (typeof one === "number" ? one - other : alphabet.compare(one, other)));
    rows = keyed.map(([, row]) => row);
    show();
  });

  body.addEventListener("click", ({ target }) => {
    if (target.closest("button")) reveal(reservations[target.closest("tr").dataset.position]);
  });
}
