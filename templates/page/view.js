// The tree, drawn from left to right. Only the cards in sight are elements, so size costs little.
const view = byId("view");
const canvas = byId("edges");
const cards = byId("cards");
const pen = canvas.getContext("2d");
const LINE = 17, CURVE = 48, GAP = 10, MARGIN = 24, LEGIBLE = 0.3;
const camera = { x: 0, y: 0, scale: 1 };
let shown = [], extent = { width: 0, height: 0 };
let lit = new Set(), current = root, drawn = new Set(), isScheduled = false;

const widths = new Map();
function widthOf(lines, font) {
  const measure = (line) => {
    const key = `${font} ${line}`;
    if (!widths.has(key)) {
      pen.font = `${font} system-ui, sans-serif`;
      widths.set(key, pen.measureText(line).width);
    }
    return widths.get(key);
  };
  return Math.ceil(Math.max(0, ...lines.map(measure)));
}

function measure(node) {
  node.width = Math.max(widthOf(node.title, "bold 14px"), widthOf(node.details, "12px"), 56) + 20;
  node.height = (node.title.length + node.details.length) * LINE + (node.bar.length ? 13 : 0) + 10;
  node.tagWidth = widthOf(node.edge, "14px") + 20;
}

const openChildren = (node) => (node.isOpen ? node.children : []);

// Each subtree gets a band of its own, so nothing can overlap.
function layOut() {
  shown = [];
  for (const stack = [root]; stack.length; ) {
    const node = stack.pop();
    if (!node.width) measure(node);
    node.order = shown.push(node) - 1;
    for (const child of openChildren(node).toReversed()) stack.push(child);
  }
  for (const node of shown.toReversed()) {
    node.below = openChildren(node).reduce((sum, child) => sum + child.band, 0);
    node.band = Math.max(node.below, Math.max(node.height, node.edge.length * LINE) + GAP);
  }
  root.x = root.top = 0;
  for (const node of shown) {
    const tags = openChildren(node).reduce((most, child) => Math.max(most, child.tagWidth), 0);
    let top = node.top + (node.band - node.below) / 2;
    for (const child of openChildren(node)) {
      Object.assign(child, { top, x: node.x + node.width + CURVE + tags });
      top += child.band;
    }
  }
  for (const node of shown.toReversed()) {
    const children = openChildren(node), room = Math.max(node.height, node.edge.length * LINE) / 2;
    const [first, last] = children.length ? [children[0].y, children.at(-1).y] : [node.top, node.top + node.band];
    // Midway between children that lie screens apart, a node would be alone in an empty window.
    const middle = last - first > 1600 ? first : (first + last) / 2;
    node.y = Math.min(Math.max(middle, node.top + room), node.top + node.band - room);
  }
  const right = (node) => node.x + node.width + (node.children.length && !node.isOpen ? 100 : 0);
  extent = { width: shown.reduce((most, node) => Math.max(most, right(node)), 0), height: root.band };
  while (shown[current.order] !== current) current = current.parent;
  schedule();
}

function cardOf(node) {
  const card = element("div", `card ${node.kind}`, element("b", "", node.title.join("\n")));
  if (node.details.length) card.append(element("small", "", node.details.join("\n")));
  if (node.bar.length) {
    const parts = node.bar.map(([colour, stripe, share]) => {
      const part = swatch(colour, stripe);
      part.style.width = `${share * 100}%`;
      return part;
    });
    card.append(element("div", "bar", ...parts));
  }
  if (node.parent) card.append(element("div", "tag", node.edge.join("\n")));
  if (node.kind === "split") {
    node.more = element("div", "more", `+ ${node.leaves.toLocaleString("en")} ${node.leaves === 1 ? "leaf" : "leaves"}`);
    card.append(node.more);
  }
  const what = node.kind === "split" ? `split on ${features[node.split].name}` : node.answer;
  Object.assign(card, {
    node,
    role: "treeitem",
    ariaLabel: [`${node.condition}: ${what}`, ...node.details].join(", "),
    ariaLevel: node.depth + 1,
    ariaPosInSet: node.position,
    ariaSetSize: node.parent ? node.parent.children.length : 1,
  });
  Object.assign(card.style, {
    width: `${node.width}px`,
    height: `${node.height}px`,
    background: node.fill,
    borderColor: node.outline,
  });
  return card;
}

function placeCards(inSight) {
  // The current card stays, wherever it is, to keep the keyboard's place.
  const wanted = new Set([...inSight, current]);
  for (const node of drawn) if (!wanted.has(node)) node.card.remove();
  for (const node of wanted) {
    const card = (node.card ??= cardOf(node));
    if (!card.isConnected) cards.append(card);
    card.style.left = `${node.x}px`;
    card.style.top = `${node.y - node.height / 2}px`;
    card.tabIndex = node === current ? 0 : -1;
    card.classList.toggle("lit", lit.has(node));
    if (node.more) card.ariaExpanded = node.more.hidden = Boolean(node.isOpen);
  }
  drawn = wanted;
  cards.style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${camera.scale})`;
}

function drawEdge(node, colour) {
  const { parent } = node, start = parent.x + parent.width, middle = start + CURVE / 2;
  pen.beginPath();
  pen.moveTo(start, parent.y);
  pen.bezierCurveTo(middle, parent.y, middle, node.y, start + CURVE - 4, node.y);
  pen.lineTo(node.x, node.y);
  pen.strokeStyle = colour;
  pen.lineWidth = Math.max(node.flow * 1.2, 1 / camera.scale);
  pen.stroke();
}

function draw() {
  isScheduled = false;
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
      isBetween(node.y, node.y, Math.max(node.height, node.edge.length * LINE)) &&
      node.x + node.width + 100 > left &&
      node.x - node.tagWidth < right,
  );
  for (const node of scale < LEGIBLE ? inSight : []) {
    pen.fillStyle = node.outline;
    pen.fillRect(node.x, node.y - node.height / 2, node.width, node.height);
  }
  placeCards(scale < LEGIBLE ? [] : inSight);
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
  if (camera.scale < LEGIBLE) camera.scale = 0.8;
  const { x, y, scale } = camera;
  const nudge = (start, end, room) => Math.max(MARGIN - start, Math.min(room - MARGIN - end, 0));
  const middle = node.y * scale + y, half = (node.height * scale) / 2;
  const isFar = middle < -view.clientHeight || middle > 2 * view.clientHeight;
  pan(
    nudge((node.x - node.tagWidth) * scale + x, (node.x + node.width) * scale + x, view.clientWidth),
    isFar ? view.clientHeight / 2 - middle : nudge(middle - half, middle + half, view.clientHeight),
  );
}

function moveTo(node) {
  current = node ?? current;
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

function toggle(node) {
  node.isOpen = !node.isOpen;
  node.isOpenForPath = false;
  refold(node);
}

function foldTo(depth) {
  for (const node of nodes) Object.assign(node, { isOpen: node.depth < depth, isOpenForPath: false });
  layOut();
  fit(0.6);
}

// The most levels, one at least, that fit in the window at a size that is easy to read.
function legibleDepth() {
  for (let depth = 1; ; depth++) {
    foldTo(depth + 1);
    if (fittingScale() < 0.7) return depth;
    if (shown.length === nodes.length) return depth + 1;
  }
}

// Shows as much of the lit path as stays legible, and always its end.
function frame(end) {
  const heights = [...lit].map((node) => node.y);
  const top = Math.min(...heights) - 60, height = Math.max(...heights) + 60 - top;
  const width = end.x + end.width, room = view.clientWidth - 2 * MARGIN;
  const scale = Math.max(Math.min(room / width, view.clientHeight / height, 1.25), 0.5);
  camera.scale = scale;
  camera.x = MARGIN + (room - width * scale) / 2;
  camera.y = view.clientHeight / 2 - (top + height / 2) * scale;
  bringIntoSight(end);
}

// Marks the path from the root to a node, or nothing. What the last path unfolded folds again.
function light(end) {
  for (const node of lit) if (node.isOpenForPath) node.isOpen = node.isOpenForPath = false;
  lit = new Set();
  for (let node = end; node; node = node.parent) {
    lit.add(node);
    if (node !== end && !node.isOpen) node.isOpen = node.isOpenForPath = true;
  }
  refold(root);
  if (end) current = end;
  if (end && view.clientWidth) frame(end);
}
