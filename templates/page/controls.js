// The keys, the pointer and the buttons that move through the tree.
const PANS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
const KEYS = {
  ArrowUp: () => moveTo(shown[current.order - 1]),
  ArrowDown: () => moveTo(shown[current.order + 1]),
  ArrowLeft: () => (openChildren(current).length ? toggle(current) : moveTo(current.parent)),
  ArrowRight: () => (current.isOpen ? moveTo(current.children[0]) : toggle(current)),
  Home: () => moveTo(root),
  End: () => moveTo(shown.at(-1)),
  Enter: () => toggle(current),
  " ": () => toggle(current),
};
const ZOOMS = { "+": () => zoom(1.25), "=": () => zoom(1.25), "-": () => zoom(0.8), 0: () => fit() };
const isNarrow = matchMedia("(max-width: 800px)");

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select")) return;
  if (key in ZOOMS && view.clientWidth) ZOOMS[key]();
  else if (!view.contains(target) || !(key in KEYS)) return;
  else if (event.shiftKey && key in PANS) pan(...PANS[key]);
  else KEYS[key]();
  event.preventDefault();
});

view.addEventListener("focusin", (event) => {
  if (event.target.matches(".card:focus-visible") && !grip) bringIntoSight(current);
});

view.addEventListener("wheel", (event) => {
  // On a narrow screen the page itself scrolls.
  if (isNarrow.matches && !event.ctrlKey) return;
  event.preventDefault();
  const box = view.getBoundingClientRect();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  pan(-event.deltaX, 0);
  zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 500)), event.clientX - box.left, event.clientY - box.top);
}, { passive: false });

view.addEventListener("pointerdown", (event) => {
  if (event.button || !event.isPrimary) return;
  grip = { x: event.clientX, y: event.clientY, travel: 0, target: event.target };
  view.focus({ preventScroll: true });
  view.setPointerCapture(event.pointerId);
});
view.addEventListener("pointermove", (event) => {
  if (!grip || !event.isPrimary) return;
  const x = event.clientX - grip.x, y = event.clientY - grip.y;
  Object.assign(grip, { x: event.clientX, y: event.clientY, travel: grip.travel + Math.hypot(x, y) });
  pan(x, y);
});
view.addEventListener("pointerup", () => {
  const node = grip?.travel < 8 && grip.target.closest(".card")?.node;
  if (!node) return;
  select((current = node));
  if (!node.isOpen || grip.target === node.less) toggle(node);
});
view.addEventListener("lostpointercapture", () => {
  grip = null;
  schedule();
});

byId("zoom-in").onclick = ZOOMS["+"];
byId("zoom-out").onclick = ZOOMS["-"];
byId("fit").onclick = ZOOMS[0];
byId("up").onclick = () => pan(0, view.clientHeight / 2);
byId("down").onclick = () => pan(0, -view.clientHeight / 2);
byId("unfold").onclick = unfoldAll;
byId("fold").onclick = () => foldTo(1);
new ResizeObserver(schedule).observe(view);
