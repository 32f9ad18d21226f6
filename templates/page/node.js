// All that there is to say of the selected node.
let selected = null;

// Every declared category that comes to a node, of the feature that its parent splits on.
function valuesOf(node) {
  const { split } = node.parent, steps = [];
  for (let step = node; step.parent; step = step.parent) if (step.parent.split === split) steps.push(step);
  const takes = (step, place) => (choose(step.parent, place) ?? step.parent.children.at(-1)) === step;
  return features[split].labels.filter((_, place) => steps.every((step) => takes(step, place)));
}

function wholeSet(node) {
  const values = valuesOf(node), title = `All ${counted(values.length, "value")} of ${features[node.parent.split].name} that come here: `;
  return element("p", "values", element("b", "", title), values.join(", "));
}

const noteOf = (node) => element("p", "note", element("b", "", "Note: "), node.note);

function countsOf(node) {
  const largest = node.counts.toSorted((one, other) => other[1] - one[1]);
  const text = largest.map(([place, rows]) => `${data.labels[place]}:\u00a0${figure(rows)}`).join(" · ");
  return element("p", "counts", element("b", "", "Training rows: "), text);
}

function spreadOf(node) {
  const found = evidence?.distributions[node.number];
  if (found) return [distributionChart(node, found)];
  if (!evidence) return [element("p", "hint", "To see how this feature is spread, plot the tree with --data.")];
  const isCapped = Object.keys(evidence.distributions).length >= evidence.mostSplits;
  const why = isCapped ? `Only the ${figure(evidence.mostSplits)} largest splits have a chart.` : "No scored row comes here.";
  return [element("p", "hint", why)];
}

function select(node) {
  selected = node;
  byId("node").hidden = !node;
  schedule();
  if (!node) return;
  const isSplit = node.kind === "split";
  const what = isSplit ? `a split on ${features[node.split].name}` : { stop: "no branch", leaf: "a leaf" }[node.kind];
  const lead = isSplit ? [node.parent ? `On the branch ${node.condition}` : "All rows"] : [...verdictOf(node), ". Rule: ", ruleText(node)];
  byId("node-title").textContent = `Node ${node.number}: ${what}`;
  byId("node-facts").replaceChildren(
    element("p", "", ...lead),
    ...(node.note ? [noteOf(node)] : []),
    ...(isSplit ? spreadOf(node) : []),
    ...(node.counts.length ? [countsOf(node)] : []),
    ...(node.isAbridged ? [wholeSet(node)] : []),
  );
}
byId("close").onclick = () => select(null);
