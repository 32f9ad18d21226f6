// The evidence: how the tree did on a table with the true answers.
const hint = (text) => element("p", "hint", text);
const block = (title, ...parts) => element("div", "block", element("h3", "", title), ...parts);

// `sides` has `>` for each column of figures.
function tableOf([titles, ...rows], sides, className = "") {
  const tableCell = (tag, text, at) =>
    sides[at] === ">" ? element(tag, "figure", text) : element(tag, "", at < sides.length - 1 ? bounded(text) : text);
  const line = (tag, texts) => element("tr", "", ...texts.map((text, at) => tableCell(tag, text, at)));
  const body = element("tbody");
  for (const row of rows) body.append(line("td", row));
  return element("table", className, element("thead", "", line("th", titles.map(capital))), body);
}

function confusionMatrix() {
  const { labels, confusion } = evidence, isDense = labels.length > 8, places = [...labels.keys()];
  if (isDense) places.sort((one, other) => alphabetical(labels[one][1], labels[other][1]));
  const names = places.map((place) => labels[place][1]);
  const head = element("tr", "", element("th", "", isDense ? "" : "True ↓ Predicted →"), ...names.map((name) => element("th", "figure", bounded(name))));
  const rows = places.map((truth) => {
    const whole = evidence.classRows[truth] || 1;
    const cells = places.map((said) => {
      const each = confusion[truth][said];
      const cell = element("td", said === truth ? "figure right" : "figure", isDense && !each ? "·" : figure(each));
      cell.style.background = `rgb(79 90 104 / ${0.35 * Math.sqrt(each / whole)})`;
      return cell;
    });
    return element("tr", "", element("th", "", bounded(swatch(...labels[truth][0]), labels[truth][1])), ...cells);
  });
  const table = element("table", "matrix", element("thead", "", head), element("tbody", "", ...rows));
  table.classList.toggle("dense", isDense);
  table.classList.toggle("upright", names.join("").length > (isDense ? 3 * names.length : 24));
  return element("div", "wide", table);
}

function confusionParts() {
  if (!evidence.classes) return [];
  const [title, words, table] = evidence.confusion
    ? ["Confusion matrix", "Rows by true class (down) and by the tree's answer (across).", confusionMatrix()]
    : ["The most frequent mistakes", "There are too many classes for the whole matrix.", tableOf(evidence.mistakes, "<<>")];
  const meaning = "Precision: of the rows given this answer, the share that is right. Recall: of this class's rows, the share found.";
  const isCut = evidence.classes.length <= evidence.labels.length;
  const [titles, ...rows] = evidence.classes;
  if (rows.length > 8 && !isCut) rows.sort(([one], [other]) => alphabetical(one, other));
  const classes = block(isCut ? "The largest classes" : "By class", hint(meaning), tableOf([titles, ...rows], "<>>>"));
  const isSmall = evidence.labels.length <= 4 && evidence.labels.every(([, name]) => name.length <= 16);
  return [element("div", isSmall ? "pair" : "", block(title, hint(words), table), classes)];
}

function gainsPart() {
  const curves = evidence.gains;
  if (!curves.length) return block("Gains", hint(data.labels.length ? "No scored row has the class." : "There is no curve, as the true answers have no positive total to share out."));
  const what = !data.labels.length ? `the total of ${data.target}` : curves.length > 1 ? "each class" : `${data.target} = ${curves[0][1]}`;
  const some = curves.length > 1 && curves.length < data.labels.length ? ` The ${curves.length} largest classes are shown.` : "";
  const words = `How much of ${what} is caught by taking the rows that the tree ranks highest. The dashed line is chance.${some}`;
  return block("Gains", hint(words), gainsChart(), curves.length > 1 ? gainsLegend() : "");
}

function calibrationPart() {
  const title = "Predicted against actual", points = evidence.calibration;
  if (!points.length) return block(title, hint("The tree has no current counts, so it predicts no rates."));
  const each = points.every((point) => point.name) ? "each leaf, with its 95% interval" : "groups of leaves that predict alike";
  return block(title, hint(`The ${evidence.rate} in ${each}. On the dashed line the prediction holds.`), calibrationChart());
}

function leafPart(most, hasRules = true) {
  const { leaves } = evidence;
  // A regression's answer is its training mean, so that column is empty.
  const keep = (_, at) => (at === 1 ? data.labels.length : hasRules || leaves[0][at] !== "rule");
  const table = tableOf(leaves.slice(0, most + 1).map((row) => row.filter(keep)), [..."><>>>>>><"].filter(keep), hasRules ? "ruled" : "");
  const words = "“Training” is the figure in the training rows, and “Here” in the scored rows. “Lift” is how many times that of all the scored rows it is. “Caught” is the share found in this leaf and those above it.";
  const part = element("div", "leaves", element("h3", "", evidence.leafTitle), hint(words), table);
  if (leaves.length > most + 1) {
    const button = element("button", "", `Show all ${figure(leaves.length - 1)}`);
    button.onclick = () => part.replaceWith(leafPart(Infinity));
    part.append(button);
  }
  return part;
}

function evidenceParts(mostLeaves, hasRules) {
  return [
    element("p", evidence.isFlattering ? "warning" : "origin", evidence.origin),
    block("Scores", hint(evidence.baseline), tableOf(evidence.scores, "<>><", "ruled scores")),
    ...confusionParts(),
    element("div", "pair", gainsPart(), calibrationPart()),
    leafPart(mostLeaves, hasRules),
  ];
}
