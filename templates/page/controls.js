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
  "+": () => zoom(1.25),
  "=": () => zoom(1.25),
  "-": () => zoom(0.8),
  0: () => fit(),
};

view.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in KEYS)) return;
  event.preventDefault();
  if (event.shiftKey && event.key in PANS) pan(...PANS[event.key]);
  else KEYS[event.key]();
});

view.addEventListener("focusin", (event) => {
  if (event.target.matches(":focus-visible")) bringIntoSight(current);
});

view.addEventListener("wheel", (event) => {
  event.preventDefault();
  const box = view.getBoundingClientRect();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  pan(-event.deltaX, 0);
  zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 500)), event.clientX - box.left, event.clientY - box.top);
}, { passive: false });

let grip = null;
view.addEventListener("pointerdown", (event) => {
  if (event.button || !event.isPrimary) return;
  grip = { x: event.clientX, y: event.clientY, travel: 0, node: event.target.closest(".card")?.node };
  view.setPointerCapture(event.pointerId);
});
view.addEventListener("pointermove", (event) => {
  if (!grip || !event.isPrimary) return;
  const x = event.clientX - grip.x, y = event.clientY - grip.y;
  Object.assign(grip, { x: event.clientX, y: event.clientY, travel: grip.travel + Math.hypot(x, y) });
  pan(x, y);
});
view.addEventListener("pointerup", () => {
  if (grip?.node && grip.travel < 5) toggle((current = grip.node));
});
view.addEventListener("lostpointercapture", () => (grip = null));

byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("fit").onclick = KEYS[0];
byId("unfold").onclick = () => foldTo(Infinity);
byId("fold").onclick = () => foldTo(1);
new ResizeObserver(schedule).observe(view);
