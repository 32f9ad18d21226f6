// The tabs, the legend and the importances, and the page's first view.
const TABS = ["tree", "rules", "evidence"];

function showTab(chosen) {
  for (const name of TABS) {
    byId(`${name}-tab`).ariaSelected = name === chosen;
    byId(`${name}-panel`).hidden = name !== chosen;
  }
  byId("node").hidden = chosen !== "tree" || !selected;
  if (chosen === "evidence" && !byId("evidence").children.length) byId("evidence").append(...evidenceParts(RULES_A_PAGE));
}
for (const name of TABS) byId(`${name}-tab`).onclick = () => showTab(name);
byId("evidence-tab").hidden = !evidence;
byId("legend").append(...legendOf(data.legend).children);

const { measure: measured, shares } = data.importance;
byId("measure").textContent = shares.length ? `Share of the tree's ${measured}.` : "The tree has no split.";
for (const [name, share, text] of shares) {
  const bar = element("i");
  bar.style.width = `${(share / shares[0][1]) * 100}%`;
  byId("importance").append(element("li", "", element("span", "", name), element("span", "figure", text), bar));
}
if (data.ignored.length) byId("ignored").textContent = `Ignored: ${data.ignored.join(", ")}.`;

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
