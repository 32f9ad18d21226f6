// The tree, and the walk from a row to its answer. Labels reach the page only as text.
const data = JSON.parse(document.getElementById("data").textContent);
const { nodes, features, evidence } = data;
const root = nodes[0];

for (const node of nodes) {
  node.children = [];
  node.parent = nodes[node.parent] ?? null;
  node.depth = node.parent ? node.parent.depth + 1 : 0;
  node.position = node.parent ? node.parent.children.push(node) : 1;
}
features.forEach((feature, index) => {
  Object.assign(feature, readers[index], { values: [...readers[index].values] });
  feature.places = new Map(feature.values.map((value, place) => [value, place]));
});

const UNSEEN = -1;

// A typed cell: null if missing, a number, a category's place in `values`, or undefined if wrong.
function cellOf(feature, text) {
  try {
    const value = feature.read(text);
    if (value === null || Number.isNaN(value)) return null;
    return feature.values.length ? (feature.places.get(value) ?? UNSEEN) : value;
  } catch (error) {
    if (error instanceof TypeError) return undefined;
    throw error;
  }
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
  const made = element("i", "swatch");
  made.style.background = stripe
    ? `linear-gradient(${colour} 37%, ${stripe} 37% 63%, ${colour} 63%)`
    : colour;
  return made;
}

const figure = (number) => number?.toLocaleString("en") ?? "";
const counted = (number, noun, plural = `${noun}s`) => `${figure(number)} ${number === 1 ? noun : plural}`;
const alphabetical = new Intl.Collator("en", { numeric: true }).compare;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
// A name in a table. It wraps past a set width, so that no name can widen the page.
const bounded = (...parts) => element("span", "bounded", ...parts);
const legendOf = (entries) => element("ul", "legend", ...entries.map(([looks, name]) => element("li", "", swatch(...looks), name)));
