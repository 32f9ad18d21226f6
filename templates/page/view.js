// The tree, drawn from left to right. Only the cards in sight are elements, so size costs little.
const view = byId("view");
const canvas = byId("edges");
const cards = byId("cards");
const pen = canvas.getContext("2d");
const MARGIN = 20;
// Below the first scale a card is only a block of colour. What the page shows by itself has the second.
const DETAILED = 0.3, LEGIBLE = 0.85;
const camera = { x: 0, y: 0, scale: 1 };
let shown = [], extent = { width: 0, height: 0 };
let lit = new Set(), openedForPath = new Set(), current = root, drawn = new Set(), isScheduled = false;
// The pointer that is dragging the tree, if one is.
let grip = null;

const openChildren = (node) => (node.isOpen ? node.children : []);

function layOut() {
  extent = arrange(root, openChildren);
  shown = extent.placed;
  while (shown[current.order] !== current) current = current.parent;
  schedule();
}

function treeItemOf(node) {
  const card = cardOf(node);
  if (node.kind === "split") {
    node.more = element("div", "more", `+ ${counted(node.leaves, "leaf", "leaves")}`);
    node.less = Object.assign(element("div", "less", "−"), { title: "Fold", ariaHidden: true });
    card.append(node.more, node.less);
  }
  const what = node.kind === "split" ? `split on ${features[node.split].name}` : node.answer;
  return Object.assign(card, {
    node,
    role: "treeitem",
    ariaLabel: [`${node.condition}: ${what}`, ...node.details].join(", "),
    ariaLevel: node.depth + 1,
    ariaPosInSet: node.position,
    ariaSetSize: node.parent ? node.parent.children.length : 1,
  });
}

function placeCards(inSight) {
  // The current card stays, wherever it is, to keep the keyboard's place.
  const wanted = new Set([...inSight, current]);
  for (const node of drawn) if (!wanted.has(node)) node.card.remove();
  for (const node of wanted) {
    const card = (node.card ??= treeItemOf(node));
    if (!card.isConnected) cards.append(card);
    place(card, node);
    card.ariaSelected = node === selected;
    card.tabIndex = node === current ? 0 : -1;
    card.classList.toggle("lit", lit.has(node));
    if (node.more) card.ariaExpanded = node.more.hidden = Boolean(node.isOpen);
    if (node.less) node.less.hidden = !node.isOpen;
  }
  drawn = wanted;
  cards.style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})`;
}

function drawEdge(node, colour) {
  pen.strokeStyle = colour;
  pen.lineWidth = Math.max(node.flow * 1.2, 1 / camera.scale);
  pen.stroke(new Path2D(edgeOf(node)));
}

// However the camera was moved, the nearest card is in the window. A drag may cross a gap first.
function keepInSight() {
  const { x, y, scale } = camera, inset = 2 * MARGIN;
  const shortfall = (from, to, room) => Math.max(inset - to, Math.min(room - inset - from, 0));
  const pull = (left, right, top, bottom) => [
    shortfall(left * scale + x, right * scale + x, view.clientWidth),
    shortfall(top * scale + y, bottom * scale + y, view.clientHeight),
  ];
  let best = grip ? pull(0, extent.width, 0, extent.height) : [Infinity, 0];
  for (const node of grip ? [] : shown) {
    const middle = node.x + node.width / 2, own = pull(middle, middle, node.y, node.y);
    if (Math.hypot(...own) < Math.hypot(...best)) best = own;
  }
  camera.x += best[0];
  camera.y += best[1];
}

function draw() {
  isScheduled = false;
  if (!view.clientWidth) return;
  keepInSight();
  const { x, y, scale } = camera, ratio = devicePixelRatio;
  const top = -y / scale, bottom = (view.clientHeight - y) / scale;
  const left = -x / scale, right = (view.clientWidth - x) / scale;
  canvas.width = view.clientWidth * ratio;
  canvas.height = view.clientHeight * ratio;
  pen.setTransform(scale * ratio, 0, 0, scale * ratio, x * ratio, y * ratio);
  const isBetween = (one, other, pad) => Math.max(one, other) + pad > top && Math.min(one, other) - pad < bottom;
  const edges = shown.filter((node) => node.parent && isBetween(node.y, node.parent.y, 10));
  // Of thousands of edges that fan out past the window's border, a few look the same as all.
  const stride = Math.ceil(edges.length / 1500);
  edges.forEach((node, index) => index % stride || drawEdge(node, "#c3cad3"));
  for (const node of edges) if (lit.has(node)) drawEdge(node, "#1b2430");
  const inSight = shown.filter(
    (node) =>
      isBetween(node.y, node.y, breadthOf(node)) &&
      node.x + node.width + MORE > left &&
      node.x - node.tagWidth < right,
  );
  for (const node of scale < DETAILED ? inSight : []) {
    pen.fillStyle = data.labels.length ? node.outline : node.fill;
    pen.fillRect(node.x, node.y - node.height / 2, node.width, node.height);
  }
  placeCards(scale < DETAILED ? [] : inSight);
}

function schedule() {
  if (!isScheduled) requestAnimationFrame(draw);
  isScheduled = true;
}

function pan(x, y) {
  camera.x += x;
  camera.y += y;
  schedule();
}

const fittingScale = () =>
  Math.min((view.clientWidth - 2 * MARGIN) / extent.width, (view.clientHeight - MARGIN) / extent.height);

function zoom(factor, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  const scale = Math.min(Math.max(camera.scale * factor, Math.min(fittingScale(), 0.1)), 4);
  const change = scale / camera.scale;
  camera.scale = scale;
  pan((x - camera.x) * (1 - change), (y - camera.y) * (1 - change));
}

// Shows the whole tree or, if that would be smaller than `least`, the part around the root.
function fit(least = 1e-6) {
  const scale = Math.max(Math.min(fittingScale(), 1.25), least);
  const isTall = extent.height * scale > view.clientHeight;
  camera.scale = scale;
  camera.x = Math.max((view.clientWidth - extent.width * scale) / 2, MARGIN);
  camera.y = view.clientHeight / 2 - (isTall ? root.y : extent.height / 2) * scale;
  if (isTall) camera.y = Math.min(camera.y, MARGIN);
  schedule();
}

function bringIntoSight(node) {
  if (!view.clientWidth) return;
  if (camera.scale < LEGIBLE) zoom(LEGIBLE / camera.scale);
  const { x, y, scale } = camera;
  // Where both ends cannot show, the end wins: the card matters more than its tag.
  const nudge = (start, end, room) => Math.min(room - MARGIN - end, Math.max(MARGIN - start, 0));
  const middle = node.y * scale + y, half = (node.height * scale) / 2;
  const isFar = middle < -view.clientHeight || middle > 2 * view.clientHeight;
  pan(
    nudge((node.x - node.tagWidth) * scale + x, (node.x + node.width) * scale + x, view.clientWidth),
    isFar ? view.clientHeight / 2 - middle : nudge(middle - half, middle + half, view.clientHeight),
  );
}

function moveTo(node) {
  current = node ?? current;
  select(current);
  bringIntoSight(current);
  draw();
  current.card.focus({ preventScroll: true });
}

// Lays the tree out again, with `anchor` staying where it is on the screen.
function refold(anchor) {
  const before = anchor.y;
  layOut();
  pan(0, (before - anchor.y) * camera.scale);
}

// Shows a node's children and, as far as there is room, the node too.
function showChildren(node) {
  const { children } = node, room = view.clientHeight - 2 * MARGIN;
  const reach = (child) => Math.abs(child.y - children[0].y) + child.height;
  const last = children.findLast((child) => reach(child) * Math.max(camera.scale, LEGIBLE) < room);
  for (const each of [node, last ?? children[0], children[0]]) bringIntoSight(each);
}

function toggle(node) {
  if (!node.children.length) return;
  node.isOpen = !node.isOpen;
  openedForPath.delete(node);
  refold(node);
  if (node.isOpen) showChildren(node);
}

function foldTo(depth) {
  for (const node of nodes) node.isOpen = node.depth < depth;
  openedForPath.clear();
  layOut();
  fit(LEGIBLE);
}

function unfoldAll() {
  const first = shown.find((node) => node.children.length && !node.isOpen);
  foldTo(Infinity);
  if (first && fittingScale() < LEGIBLE) showChildren(first);
}

// The most levels, one at least, that fit in the window at a size that is easy to read.
function legibleDepth() {
  for (let depth = 1; ; depth++) {
    foldTo(depth + 1);
    if (fittingScale() < LEGIBLE) return depth;
    if (shown.length === nodes.length) return depth + 1;
  }
}

// Shows as much of the lit path as stays legible, and always its end.
function frame(end) {
  if (fittingScale() >= LEGIBLE) return fit();
  const heights = [...lit].map((node) => node.y);
  const top = Math.min(...heights) - 60, height = Math.max(...heights) + 60 - top;
  const width = end.x + end.width, room = view.clientWidth - 2 * MARGIN;
  const scale = Math.max(Math.min(room / width, view.clientHeight / height, 1.25), LEGIBLE);
  camera.scale = scale;
  camera.x = MARGIN + (room - width * scale) / 2;
  camera.y = view.clientHeight / 2 - (top + height / 2) * scale;
  bringIntoSight(end);
}

function unlight() {
  lit = new Set();
  schedule();
}

// Marks the path from the root to a node, or nothing. What the last path unfolded folds again.
function light(end) {
  for (const node of openedForPath) node.isOpen = false;
  openedForPath.clear();
  unlight();
  for (let node = end; node; node = node.parent) {
    lit.add(node);
    if (node === end || node.isOpen) continue;
    node.isOpen = true;
    openedForPath.add(node);
  }
  refold(root);
  if (end) current = end;
  if (!view.clientWidth) return;
  if (end) frame(end);
  else fit(LEGIBLE);
}
