// The report that is printed: the whole tree in parts that each fit a page, the rules and the evidence.
// The room is in CSS pixels, and suits both A4 and Letter.
const PAPER = { width: 690, height: 880, firstHeight: 700, leastScale: 0.62 };
const PRINTED_SPLITS = 6;
// Past so many, the by-leaf table does not print the rules a second time.
const REPEATED_RULES = 20;

// Cuts the tree into few parts. From the leaves up, the largest subtrees move to parts of their own
// until the rest fits. A split of more branches than a page holds is spread over several.
function treeParts() {
  const sizes = new Map(), starts = new Set([root]);
  const alone = (node) => ({ width: node.width + (node.children.length ? MORE : 0), height: breadthOf(node) + GAP });
  const size = (node) => (starts.has(node) ? alone(node) : sizes.get(node));
  const roomFor = (node) => (node === root ? PAPER.firstHeight : PAPER.height) / PAPER.leastScale;
  for (const node of nodes) if (!node.width) measure(node);
  for (const node of nodes.toReversed()) {
    const { children } = node, splits = children.filter((child) => child.children.length);
    const lead = node.width + CURVE + children.reduce((most, child) => Math.max(most, child.tagWidth), 0);
    for (const child of splits) if (lead + size(child).width > PAPER.width / PAPER.leastScale) starts.add(child);
    let height = children.reduce((sum, child) => sum + size(child).height, 0);
    for (const child of splits.sort((one, other) => size(other).height - size(one).height)) {
      if (height <= roomFor(node)) break;
      height -= size(child).height - alone(child).height;
      starts.add(child);
    }
    const width = children.reduce((most, child) => Math.max(most, lead + size(child).width), node.width);
    sizes.set(node, { width, height: Math.max(height, alone(node).height) });
  }
  const parts = [];
  for (const top of nodes.filter((node) => starts.has(node))) {
    let height = 0;
    parts.push({ top, children: [] });
    for (const child of top.children) {
      if (height && height + size(child).height > roomFor(top)) {
        parts.push({ top, children: [] });
        height = 0;
      }
      height += size(child).height;
      parts.at(-1).children.push(child);
    }
  }
  return parts;
}

function partFigure({ top, children }, caption, partOf) {
  const childrenOf = (node) => (node === top ? children : partOf.has(node) ? [] : node.children);
  const { placed, width, height } = arrange(top, childrenOf);
  const scale = Math.min(PAPER.width / (width + 2), PAPER.height / height, partOf.size > 1 ? 0.75 : 1);
  const edges = placed.slice(1).map((node) => shape("path", { d: edgeOf(node), fill: "none", stroke: RULE, "stroke-width": node.flow * 1.2 }));
  const sheet = element("div", "sheet", shape("svg", { width, height }, ...edges));
  for (const node of placed) {
    const card = cardOf(node, node !== top);
    if (node !== top && partOf.has(node)) card.append(element("div", "more", `→ part ${partOf.get(node)}`));
    place(card, node);
    sheet.append(card);
  }
  sheet.style.transform = `scale(${scale})`;
  const frame = element("div", "frame", sheet);
  Object.assign(frame.style, { width: `${PAPER.width}px`, height: `${Math.ceil(height * scale)}px` });
  return element("figure", "part", caption && element("figcaption", "", caption), frame);
}

function printedTree() {
  const parts = treeParts(), partOf = new Map(), holder = new Map();
  parts.forEach(({ top }, index) => partOf.has(top) || partOf.set(top, index + 1));
  parts.forEach(({ children }, index) => children.forEach((child) => holder.set(child, index + 1)));
  const figures = parts.map((part, index) => {
    let above = part.top;
    while (above.parent && !holder.has(above)) above = above.parent;
    const origin = part.top.parent ? `: node ${part.top.number} of part ${holder.get(above)}, on the branch ${part.top.condition}` : "";
    return partFigure(part, parts.length > 1 ? `Part ${index + 1} of ${parts.length}${origin}` : "", partOf);
  });
  layOut();
  return figures;
}

function printedRules() {
  const body = element("tbody");
  for (const node of ends) body.append(ruleRow(node));
  const head = element("tr", "", ...COLUMNS.map((column) => element("th", cellClass(column), bounded(column.title))));
  return element("table", "ruled rules", element("thead", "", head), body);
}

function printedSplits() {
  const largest = nodes.filter((node) => node.kind === "split" && evidence.distributions[node.number]);
  largest.sort((one, other) => other.rows - one.rows);
  const charts = largest.slice(0, PRINTED_SPLITS).map((node) => distributionChart(node, evidence.distributions[node.number]));
  return charts.length ? [block("The largest splits", element("div", "splits", ...charts))] : [];
}

function printedEvidence() {
  const parts = evidence
    ? [...evidenceParts(Infinity, ends.length <= REPEATED_RULES), ...printedSplits()]
    : [hint("None: this page was made without a table to score the tree on.")];
  // Firefox would leave a bare heading at the foot of a page.
  return element("section", "", element("div", "block", element("h2", "", "Evidence"), ...parts.slice(0, 2)), ...parts.slice(2));
}

function printReport() {
  const section = (title, parts) => (parts.length ? [element("section", "", element("h2", "", title), ...parts)] : []);
  const remarks = nodes.filter((node) => node.note || node.isAbridged);
  const importance = ["measure", "importance", "ignored"].map((id) => byId(id).cloneNode(true));
  for (const copy of importance) copy.removeAttribute("id");
  const lines = ["Reviewed by", "Decision", "Date", "Signature"].map((name) => element("span", "", name));
  byId("report").replaceChildren(
    element("section", "", ...printedTree()),
    ...section("Rules", [printedRules()]),
    ...section("Notes and whole sets", remarks.map((node) => block(`Node ${node.number}`, node.note ? noteOf(node) : "", node.isAbridged ? wholeSet(node) : ""))),
    element("section", "block", element("h2", "", "Feature importance"), ...importance),
    printedEvidence(),
    element("section", "block", element("h2", "", `Review of “${document.title}”`), element("div", "signatures", ...lines), hint(`Tree: ${byId("report").dataset.digest}`)),
  );
}

// The report is made only when it is first wanted, as that of a large tree is large.
const prepareReport = () => byId("report").children.length || printReport();
addEventListener("beforeprint", prepareReport);
matchMedia("print").addEventListener("change", prepareReport);
byId("print").onclick = () => print();
