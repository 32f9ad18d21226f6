// The table of rules, with its filters and its order.
const RULES_A_PAGE = 200;
const ends = nodes.filter((node) => node.rule);

function ruleText(node) {
  const rule = node.rule.map((index) => data.conditions[index]).join(" and ") || "always";
  return node.kind === "stop" ? `${rule} (no branch)` : rule;
}

function answerButton(node) {
  const button = element("button", "", ...chipOf(node), node.answer);
  Object.assign(button.style, { color: node.ink, background: node.fill, borderColor: node.outline });
  button.title = "Show in the tree";
  button.onclick = () => {
    showTab("tree");
    light(node);
    moveTo(node);
    view.scrollIntoView({ block: "nearest" });
  };
  return button;
}

// A column that no rule has anything for is left out.
const COLUMNS = [
  { title: "Node", isFigure: true, key: (node) => node.number, cell: (node) => node.number },
  { title: "Answer", key: (node) => node.value, cell: answerButton },
  { title: "Rows", isFigure: true, key: (node) => node.rows, cell: (node) => figure(node.rows), isDescending: true },
  { title: capital(data.quality), isFigure: true, key: (node) => node.merit, cell: (node) => node.quality, isDescending: true },
  { title: "Rule", key: ruleText, cell: ruleText },
].filter((column) => ends.some(column.cell));
const cellClass = (column) => (column.isFigure ? "figure" : "");
const ruleRow = (node) => element("tr", "", ...COLUMNS.map((column) => element("td", cellClass(column), column.cell(node))));

let matching = ends, first = 0, order = { column: null, isDescending: false };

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

function filterRules() {
  const words = byId("filter").value.toLowerCase();
  const bound = (id, otherwise) => (byId(id).value === "" ? otherwise : Number(byId(id).value));
  const low = bound("class", bound("lowest", -Infinity)), high = bound("class", bound("highest", Infinity));
  const least = bound("least", 0);
  // A number is compared as it is shown.
  const valueOf = (node) => (data.labels.length ? node.value : Number(node.answer));
  matching = ends.filter(
    (node) => valueOf(node) >= low && valueOf(node) <= high && node.rows >= least && ruleText(node).toLowerCase().includes(words),
  );
  if (order.column) {
    const compare = order.column.key === ruleText ? alphabetical : (a, b) => a - b;
    const keys = new Map(matching.map((node) => [node, order.column.key(node)]));
    matching.sort((one, other) => compare(keys.get(one), keys.get(other)) * (order.isDescending ? -1 : 1));
  }
  showRules(0);
}

for (const column of COLUMNS) {
  const button = element("button", "", bounded(column.title)), heading = element("th", cellClass(column), button);
  button.onclick = () => {
    order = { column, isDescending: order.column === column ? !order.isDescending : Boolean(column.isDescending) };
    for (const other of byId("columns").children) other.ariaSort = null;
    heading.ariaSort = order.isDescending ? "descending" : "ascending";
    filterRules();
  };
  byId("columns").append(heading);
}

const answered = new Set(ends.map((node) => node.value));
const choices = data.labels.map((label, place) => new Option(label, place)).filter((_, place) => answered.has(place));
byId("class").append(...choices.sort((one, other) => alphabetical(one.text, other.text)));
byId("class").parentNode.hidden = !data.labels.length;
byId("lowest").parentNode.hidden = byId("highest").parentNode.hidden = data.labels.length > 0;
byId("least").parentNode.hidden = ends.every((node) => node.rows === null);
byId("filters").oninput = filterRules;
byId("previous").onclick = () => showRules(first - RULES_A_PAGE);
byId("next").onclick = () => showRules(first + RULES_A_PAGE);
