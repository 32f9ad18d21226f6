// A node's card, and where the cards of a tree lie, on the screen and on paper.
const LINE = 17, CURVE = 44, GAP = 10, CHIP = 24, MORE = 100;
const ruler = document.createElement("canvas").getContext("2d");

const widths = new Map();
function widthOf(lines, font) {
  const measure = (line) => {
    const key = `${font} ${line}`;
    if (!widths.has(key)) {
      ruler.font = `${font} system-ui, sans-serif`;
      widths.set(key, ruler.measureText(line).width);
    }
    return widths.get(key);
  };
  return Math.ceil(Math.max(0, ...lines.map(measure)));
}

function measure(node) {
  node.width = Math.max(widthOf(node.title, "bold 14px") + (node.chip ? CHIP : 0), widthOf(node.details, "12px"), 56) + 20;
  node.height = (node.title.length + node.details.length) * LINE + (node.bar.length ? 13 : 0) + 10;
  node.tagWidth = node.parent ? widthOf(node.edge, "14px") + 20 : 0;
}

const breadthOf = (node) => Math.max(node.height, node.edge.length * LINE);

// Sets x and y of `top` and the nodes under it, and returns them in order, with their extent.
// Each subtree gets a band of its own, so nothing can overlap.
function arrange(top, childrenOf) {
  const placed = [];
  for (const stack = [top]; stack.length; ) {
    const node = stack.pop();
    if (!node.width) measure(node);
    node.order = placed.push(node) - 1;
    for (const child of childrenOf(node).toReversed()) stack.push(child);
  }
  for (const node of placed.toReversed()) {
    node.below = childrenOf(node).reduce((sum, child) => sum + child.band, 0);
    node.band = Math.max(node.below, breadthOf(node) + GAP);
  }
  top.x = top.top = 0;
  for (const node of placed) {
    const tags = childrenOf(node).reduce((most, child) => Math.max(most, child.tagWidth), 0);
    let start = node.top + (node.band - node.below) / 2;
    for (const child of childrenOf(node)) {
      Object.assign(child, { top: start, x: node.x + node.width + CURVE + tags });
      start += child.band;
    }
  }
  for (const node of placed.toReversed()) {
    const children = childrenOf(node), room = breadthOf(node) / 2;
    const [first, last] = children.length ? [children[0].y, children.at(-1).y] : [node.top, node.top + node.band];
    // Midway between children that lie screens apart, a node would be alone in an empty window.
    const middle = last - first > 1600 ? first : (first + last) / 2;
    node.y = Math.min(Math.max(middle, node.top + room), node.top + node.band - room);
  }
  const right = (node) => node.x + node.width + (node.children.length && !childrenOf(node).length ? MORE : 0);
  return { placed, width: placed.reduce((most, node) => Math.max(most, right(node)), 0), height: top.band };
}

// The edge that leads to a node, as an SVG path.
function edgeOf(node) {
  const { parent } = node, start = parent.x + parent.width, middle = start + CURVE / 2;
  return `M${start},${parent.y} C${middle},${parent.y} ${middle},${node.y} ${start + CURVE - 4},${node.y} H${node.x}`;
}

const chipOf = (node) => (node.chip ? [swatch(...node.chip)] : []);

function cardOf(node, hasTag = Boolean(node.parent)) {
  const card = element("div", `card ${node.kind}`, element("b", "", ...chipOf(node), node.title.join("\n")));
  if (node.details.length) card.append(element("small", "", node.details.join("\n")));
  if (node.bar.length) {
    const parts = node.bar.map(([colour, stripe, share]) => {
      const part = swatch(colour, stripe);
      part.style.width = `${share * 100}%`;
      return part;
    });
    card.append(element("div", "bar", ...parts));
  }
  if (hasTag) card.append(element("div", "tag", node.edge.join("\n")));
  if (node.note) card.append(element("div", "noted", "note"));
  Object.assign(card.style, {
    width: `${node.width}px`,
    height: `${node.height}px`,
    color: node.ink,
    background: node.fill,
    borderColor: node.outline,
  });
  return card;
}

function place(card, node) {
  card.style.left = `${node.x}px`;
  card.style.top = `${node.y - node.height / 2}px`;
}
