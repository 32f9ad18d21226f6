// The legend, the form, the table of rules and the importances.
const MOST_OPTIONS = 300, RULES_A_PAGE = 200;
const figure = (number) => number?.toLocaleString("en") ?? "";

for (const [[colour, stripe], name] of data.legend) {
  byId("legend").append(element("li", "", swatch(colour, stripe), name));
}

function showTab(chosen) {
  for (const name of ["tree", "rules"]) {
    byId(`${name}-tab`).ariaSelected = name === chosen;
    byId(`${name}-panel`).hidden = name !== chosen;
  }
}
byId("tree-tab").onclick = () => showTab("tree");
byId("rules-tab").onclick = () => showTab("rules");

// A list to choose from where that is short. Its options are places in `values`.
function fieldOf(feature) {
  if (!feature.values.length || feature.values.length > MOST_OPTIONS) {
    return Object.assign(element("input"), { placeholder: "missing", autocomplete: "off" });
  }
  const options = feature.labels.map((label, place) => new Option(label, place));
  const isComplete = feature.kind === "boolean" && options.length === 2;
  const unseen = isComplete ? [] : [new Option("(an unseen value)", UNSEEN)];
  return element("select", "", new Option("(missing)", ""), ...options, ...unseen);
}

const fields = features.map(fieldOf);
const isList = (field) => field.tagName === "SELECT";
fields.forEach((field, index) => {
  const label = element("label", "", features[index].name);
  label.htmlFor = field.id = `field-${index}`;
  byId("fields").append(label, field);
});

function readField(field, index) {
  if (!isList(field)) return cellOf(features[index], field.value);
  return field.value ? Number(field.value) : null;
}

function stepText(node, next, cell) {
  const feature = features[node.split];
  const cause = cell === null ? "missing" : feature.values.length && cell === UNSEEN && "unseen";
  const fact = cause ? `${feature.name} is ${cause}` : `${feature.name} = ${feature.labels[cell]}`;
  if (!next) return `${fact}: no branch takes it, so this node answers`;
  return cause && fact !== next.condition ? `${fact}: goes with ${next.condition}` : next.condition;
}

function report(text, className, steps = []) {
  Object.assign(byId("answer"), { textContent: text, className });
  byId("steps").replaceChildren(...steps.map((step) => element("li", "", step)));
}

function answer() {
  const cells = fields.map(readField);
  fields.forEach((field, index) => (field.ariaInvalid = cells[index] === undefined));
  const wrong = cells.indexOf(undefined);
  if (wrong >= 0) {
    report(`${features[wrong].name} must be ${features[wrong].wanted}, or empty.`, "wrong");
    return light(null);
  }
  const trail = trailOf(cells), end = trail.at(-1);
  const splits = trail.filter((node) => node.kind === "split");
  report(end.answer, "given", splits.map((node, i) => stepText(node, trail[i + 1], cells[node.split])));
  light(end.children.find((child) => child.kind === "stop") ?? end);
}

const invitation = byId("answer").textContent;
byId("row").oninput = answer;
byId("row").onsubmit = (event) => {
  event.preventDefault();
  showTab("tree");
  answer();
};
byId("row").onreset = () => {
  for (const field of fields) field.ariaInvalid = false;
  report(invitation, "");
  light(null);
};

const ends = nodes.filter((node) => node.rule);
let matching = ends, first = 0;

function ruleText(node) {
  const rule = node.rule.map((index) => data.conditions[index]).join(" and ") || "always";
  return node.kind === "stop" ? `${rule} (no branch)` : rule;
}

function ruleRow(node) {
  const button = element("button", "", node.title.join(" "));
  Object.assign(button.style, { background: node.fill, borderColor: node.outline });
  button.title = "Show in the tree";
  button.onclick = () => {
    showTab("tree");
    byId("row").reset();
    light(node);
    moveTo(node);
  };
  const [number, ...figures] = [node.number, figure(node.rows), node.quality].map((text) => element("td", "figure", text));
  return element("tr", "", number, element("td", "", button), ...figures, element("td", "", ruleText(node)));
}

function showRules(start) {
  first = start;
  const page = matching.slice(first, first + RULES_A_PAGE);
  byId("rules").replaceChildren(...page.map(ruleRow));
  byId("rules").closest(".scroll").scrollTop = 0;
  byId("range").textContent = page.length
    ? `${figure(first + 1)}–${figure(first + page.length)} of ${figure(matching.length)}`
    : "No rule matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + RULES_A_PAGE >= matching.length;
}

byId("filter").oninput = byId("order").oninput = () => {
  const wanted = byId("filter").value.toLowerCase();
  matching = ends.filter((node) => `${node.answer} ${ruleText(node)}`.toLowerCase().includes(wanted));
  if (byId("order").value === "rows") matching.sort((one, other) => other.rows - one.rows);
  showRules(0);
};
byId("previous").onclick = () => showRules(first - RULES_A_PAGE);
byId("next").onclick = () => showRules(first + RULES_A_PAGE);

const { measure: measured, shares } = data.importance;
byId("measure").textContent = shares.length ? `Share of the tree's ${measured}.` : "The tree has no split.";
for (const [name, share, text] of shares) {
  const bar = element("i");
  bar.style.width = `${(share / shares[0][1]) * 100}%`;
  const cells = [element("th", "", name), element("td", "", bar), element("td", "figure", text)];
  byId("importance").append(element("tr", "", ...cells));
}

showRules(0);
foldTo(data.depth ?? legibleDepth());
if (data.row) {
  fields.forEach((field, index) => {
    const text = data.row[index];
    field.value = isList(field) ? (cellOf(features[index], text) ?? "") : text;
  });
  answer();
}
draw();
