// The tree, and the rule that turns a row into an answer. Labels reach the page only as text.
const data = JSON.parse(document.getElementById("data").textContent);
const { nodes, features } = data;
const root = nodes[0];

for (const node of nodes) {
  node.children = [];
  node.parent = nodes[node.parent] ?? null;
  node.depth = node.parent ? node.parent.depth + 1 : 0;
  node.position = node.parent ? node.parent.children.push(node) : 1;
}
for (const feature of features) {
  feature.places = new Map(feature.values.map((value, place) => [value, place]));
  feature.aliases = new Map(feature.aliases);
}

const UNSEEN = -1;
const NUMBER = /^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)$/i;

// A typed number, or undefined if the text is not one.
function numberOf(text) {
  const plain = text.trim().replace("−", "-");
  return NUMBER.test(plain) ? Number(plain.replace(/inf(inity)?/i, "Infinity")) : undefined;
}

// A typed cell: null if missing, a number, a category's place in `values`, or undefined if wrong.
function cellOf(feature, text) {
  if (!feature.values.length) return text.trim() ? numberOf(text) : null;
  for (const typed of [text, text.trim()]) {
    const value = feature.aliases.has(typed) ? feature.aliases.get(typed) : typed;
    if (!value) return null;
    if (feature.places.has(value)) return feature.places.get(value);
  }
  if (feature.kind !== "number") return UNSEEN;
  const number = numberOf(text);
  return number === undefined ? number : feature.values.findIndex((value) => +value === number);
}

function choose(node, cell) {
  if (cell === null) return node.children.find((child) => child.missing);
  const holds = (child) => cell <= child.atMost || cell > child.above || child.in?.includes(cell);
  return node.children.find(holds) ?? node.children.find((child) => child.other);
}

// The nodes that a row passes. The last one answers.
function trailOf(cells) {
  const trail = [];
  for (let node = root; node; node = node.kind === "split" && choose(node, cells[node.split])) {
    trail.push(node);
  }
  return trail;
}

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function swatch(colour, stripe) {
  const made = element("i");
  made.style.background = stripe
    ? `linear-gradient(${colour} 37%, ${stripe} 37% 63%, ${colour} 63%)`
    : colour;
  return made;
}
