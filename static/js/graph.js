// A graph too large for its box opens on its first highlighted node, since its corner may be blank.

/** @param {Element} box */
function centre(box) {
  const node = box.querySelector("[data-highlighted]") ?? box.querySelector("[data-node]");
  if (!node) return;
  const [wanted, shown] = [node.getBoundingClientRect(), box.getBoundingClientRect()];
  box.scrollBy(
    wanted.x + wanted.width / 2 - (shown.x + box.clientWidth / 2),
    wanted.y + wanted.height / 2 - (shown.y + box.clientHeight / 2),
  );
}

function centreAll() {
  for (const box of document.querySelectorAll(".graph-scroll")) centre(box);
}

centreAll();
document.addEventListener("pagechange", centreAll);
