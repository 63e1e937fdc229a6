// The details that follow the pointer. They are {title, rows}, where a row is [name, text].

const tooltip = document.getElementById("tooltip");

function showDetails(details, x, y) {
  tooltip.hidden = !details;
  if (!details) return;
  const cells = details.rows.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, text)]);
  tooltip.replaceChildren(element("b", {}, details.title), element("dl", {}, ...cells));
  const place = (at, size, room) => `${Math.max(at + 14 + size < room ? at + 14 : at - 14 - size, 4)}px`;
  tooltip.style.left = place(x, tooltip.offsetWidth, document.documentElement.clientWidth);
  tooltip.style.top = place(y, tooltip.offsetHeight, document.documentElement.clientHeight);
}

const hideDetails = () => showDetails(null);

function explainOnHover(target, detailsAt) {
  const show = (event) => showDetails(detailsAt(event), event.clientX, event.clientY);
  target.addEventListener("pointermove", show);
  target.addEventListener("pointerdown", show);
  // A finger leaves as soon as it lifts.
  target.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideDetails());
}

addEventListener("wheel", hideDetails, { passive: true });
addEventListener("touchmove", hideDetails, { passive: true });
