// The form: it takes a row, gives its answer and lights its path.
const MOST_OPTIONS = 300;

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
  const control = element("div", "", field);
  if (features[index].range) {
    control.append(Object.assign(element("small", "", features[index].range), { id: `range-${index}` }));
    field.setAttribute("aria-describedby", `range-${index}`);
  }
  byId("fields").append(element("div", "field", label, control));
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
  // A number between a threshold and its rounded form would seem to be on the wrong branch.
  const isBetween = !cause && next.rounded && cell !== next.rounded.to && (cell < next.rounded.to) !== ("atMost" in next);
  if (isBetween) return next.rounded.exact;
  return cause && fact !== next.condition ? `${fact}: goes with ${next.condition}` : next.condition;
}

// An answer, with what it rests on.
const verdictOf = (node) => [element("b", "", `${data.target} = ${node.answer}`), node.grounds && `, ${node.grounds}`];

function report(parts, className, steps = []) {
  byId("answer").className = className;
  byId("answer").replaceChildren(...parts);
  byId("steps").replaceChildren(...steps.map((step) => element("li", "", step)));
}

function answer() {
  const cells = fields.map(readField);
  fields.forEach((field, index) => (field.ariaInvalid = cells[index] === undefined));
  const wrong = cells.indexOf(undefined);
  if (wrong >= 0) {
    report([`${features[wrong].name} must be ${features[wrong].wanted}, or empty.`], "wrong");
    return unlight();
  }
  const trail = trailOf(cells), end = trail.at(-1);
  const splits = trail.filter((node) => node.kind === "split");
  report(verdictOf(end), "given", splits.map((node, i) => stepText(node, trail[i + 1], cells[node.split])));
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
  report([invitation], "");
  light(null);
};
