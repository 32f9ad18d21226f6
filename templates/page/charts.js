// The charts of the evidence, as SVG.
const INK = "#1b2430", SOFT = "#4f5a68", RULE = "#c3cad3";

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const chartOf = (width, height, name) => shape("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name });
const words = (x, y, text, anchor = "middle", more = {}) => shape("text", { x, y, "text-anchor": anchor, ...more }, text);
const stroke = (x1, y1, x2, y2, colour, more = {}) => shape("line", { x1, y1, x2, y2, stroke: colour, ...more });
const tip = (text) => shape("title", {}, text);
const DASHED = { "stroke-dasharray": "4 3" };
const asPercent = (share) => `${Number((share * 100).toPrecision(6))}%`;

function asNumber(number) {
  const size = Math.abs(number), isExtreme = size >= 1e15 || (size > 0 && size < 1e-4);
  const notation = isExtreme ? "scientific" : size >= 1e5 ? "compact" : "standard";
  return number.toLocaleString("en", { maximumSignificantDigits: 6, notation });
}

// About five round numbers that span a range.
function ticksOf(low, high) {
  const least = high / 5 - low / 5 || Math.abs(high) / 5 || 0.2, unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 2.5, 5].find((each) => each * unit >= least * 0.999) ?? 10);
  const start = Math.floor(low / step + 1e-9), steps = Math.max(Math.ceil(high / step - 1e-9) - start, 1);
  return Array.from({ length: steps + 1 }, (_, index) => (start + index) * step);
}

// A square plot whose axes share their ticks, with the diagonal dashed.
function squarePlot(name, ticks, format, across, up) {
  const [LEFT, TOP, SIDE] = [62, 10, 250], chart = chartOf(335, 302, name);
  const share = (value) => Math.min(Math.max((value - ticks[0]) / (ticks.at(-1) - ticks[0]), 0), 1);
  const x = (value) => LEFT + share(value) * SIDE, y = (value) => TOP + (1 - share(value)) * SIDE;
  for (const tick of ticks) {
    chart.append(stroke(x(tick), TOP, x(tick), TOP + SIDE, "#e4e8ed"), stroke(LEFT, y(tick), LEFT + SIDE, y(tick), "#e4e8ed"));
    chart.append(words(x(tick), TOP + SIDE + 16, format(tick)), words(LEFT - 6, y(tick) + 4, format(tick), "end"));
  }
  chart.append(stroke(LEFT, TOP + SIDE, LEFT + SIDE, TOP, SOFT, DASHED), words(LEFT + SIDE / 2, TOP + SIDE + 35, across));
  chart.append(words(-TOP - SIDE / 2, 12, up, "middle", { transform: "rotate(-90)" }));
  return { chart, x, y };
}

// Thin lines of kindred colours are hard to tell apart, so each has its own dashes too.
const DASHES = ["none", "9 3", "2 3", "9 3 2 3", "5 5", "14 3 2 3 2 3"];
const penOf = (index) => ({ fill: "none", stroke: evidence.gains[index][0][0], "stroke-width": 2.5, "stroke-dasharray": DASHES[index] });

function gainsChart() {
  const { chart, x, y } = squarePlot("Gains curve", ticksOf(0, 1), asPercent, "Rows taken, highest prediction first", "Caught");
  evidence.gains.forEach(([, name, corners], index) => {
    const points = corners.map(([taken, caught]) => `${x(taken)},${y(caught)}`).join(" ");
    chart.append(shape("polyline", { points, ...penOf(index) }, tip(name)));
  });
  return chart;
}

function gainsLegend() {
  const sample = (index) => shape("svg", { width: 36, height: 10 }, shape("path", { d: "M0,5 H30", ...penOf(index) }));
  return element("ul", "legend", ...evidence.gains.map(([, name], index) => element("li", "", sample(index), name)));
}

function calibrationChart() {
  const points = evidence.calibration, values = points.flatMap((point) => [point.x, point.y, ...(data.labels.length ? point.interval : [])]);
  const ticks = ticksOf(data.labels.length ? 0 : Math.min(...values), Math.max(...values));
  const { chart, x, y } = squarePlot("Predicted against actual", ticks, data.labels.length ? asPercent : asNumber, "Predicted", "Actual");
  const most = Math.max(...points.map((point) => point.rows)), named = [];
  for (const point of points.toSorted((one, other) => other.rows - one.rows)) {
    const cx = x(point.x), cy = y(point.y), r = 2.5 + 5 * Math.sqrt(point.rows / most);
    if (point.interval.length) chart.append(stroke(cx, y(point.interval[0]), cx, y(point.interval[1]), SOFT));
    chart.append(shape("circle", { cx, cy, r, fill: INK, "fill-opacity": 0.75, stroke: "#fff" }, tip(point.text)));
    // A number is left off where it would cover another.
    if (named.some(([left, top]) => Math.abs(left - cx) < 28 && Math.abs(top - cy) < 13)) continue;
    named.push([cx, cy]);
    chart.append(words(cx + r + 2, cy + 4, point.name, "start"));
  }
  return chart;
}

const sizeOf = ([, rows]) => rows.reduce((sum, [, each]) => sum + each, 0);

function binText(bin) {
  const [name, rows, mean] = bin;
  const parts = data.labels.length ? rows.map(([label, each]) => `${evidence.labels[label][1]}: ${figure(each)}`) : rows.map(() => `mean ${mean}`);
  return [`${name}: ${counted(sizeOf(bin), "row")}`, ...parts].join(", ");
}

// A bin's classes, stacked up from `base`. The rarer lie lowest, where their heights compare.
function stack(rows, x, base, width, unit) {
  const totals = evidence.classRows;
  return rows.toSorted(([one], [other]) => totals[one] - totals[other]).flatMap(([label, each]) => {
    const [colour, stripe] = evidence.labels[label][0], height = each * unit, y = (base -= height);
    const parts = [shape("rect", { x, y, width, height, fill: colour })];
    return stripe ? [...parts, shape("rect", { x: x + width * 0.37, y, width: width * 0.26, height, fill: stripe })] : parts;
  });
}

// Rows above; below, each bin's shares or its mean, in which a rare class still shows.
function histogram(node, { bins, ends, below, hasMissing }) {
  const [LEFT, WIDTH, ROWS, SHARES] = [44, 252, 88, 146], chart = chartOf(300, 164, `${features[node.split].name} by ${data.target}`);
  const step = WIDTH / (bins.length + 2 * hasMissing), most = Math.max(...bins.map(sizeOf));
  const means = bins.filter(sizeOf).map((bin) => bin[2]), [low, high] = [Math.min(...means), Math.max(...means)];
  bins.forEach((bin, index) => {
    const x = LEFT + step * (index + (hasMissing && index === bins.length - 1 ? 1.5 : 0)), size = sizeOf(bin);
    if (!size) return;
    const cy = SHARES - 4 - (36 * (bin[2] - low) / (high - low) || 0);
    const lower = data.labels.length ? stack(bin[1], x, SHARES, step - 1, 44 / size) : [shape("circle", { cx: x + step / 2, cy, r: 2.5, fill: INK })];
    chart.append(shape("g", { class: "bin" }, tip(binText(bin)), ...stack(bin[1], x, ROWS, step - 1, 70 / most), ...lower));
  });
  const scale = data.labels.length ? [[128, "share"]] : [[110, asNumber(Number(high.toPrecision(3)))], [128, "mean"], [SHARES, asNumber(Number(low.toPrecision(3)))]];
  for (const [y, text] of [[26, asNumber(most)], [58, "rows"], ...scale]) chart.append(words(LEFT - 4, y, text, "end"));
  chart.append(stroke(LEFT, ROWS, LEFT + WIDTH, ROWS, RULE), words(LEFT, 160, ends[0], "start"));
  chart.append(words(LEFT + step * (bins.length - hasMissing), 160, ends[1], "end"));
  if (hasMissing) chart.append(words(LEFT + WIDTH, 99, "missing", "end"));
  if (below !== null) {
    const x = LEFT + step * below - 0.5, { atMost, rounded } = node.children.find((child) => "atMost" in child);
    const anchor = x < 80 ? "start" : x > 250 ? "end" : "middle";
    chart.append(stroke(x, 14, x, SHARES + 2, INK, { class: "threshold", "stroke-width": 1.5, ...DASHED }), words(x, 10, rounded?.edge ?? `≤ ${atMost}`, anchor, { class: "mark" }));
  }
  return chart;
}

// A bar for each category, under the branch that takes it.
function valueBars(node, found) {
  const branchOf = (bin) => bin[3] ?? node.children.length;
  const bins = found.bins.toSorted((one, other) => branchOf(one) - branchOf(other));
  const most = Math.max(...bins.map(sizeOf)), list = element("div", "bars");
  bins.forEach((bin, index) => {
    const [name, rows, mean, child] = bin;
    if (!index || child !== bins[index - 1][3]) list.append(element("b", "", child === null ? "Elsewhere" : `To node ${node.children[child].number}`));
    const bar = element("div", "bar", ...rows.map(([label, each]) => {
      const part = swatch(...evidence.labels[label][0]);
      part.style.width = `${(each / most) * 100}%`;
      return part;
    }));
    const text = figure(sizeOf(bin)) + (mean === null ? "" : `, mean ${mean}`);
    list.append(Object.assign(element("div", "bin", element("span", "", name), element("span", "figure", text), bar), { title: binText(bin) }));
  });
  return list;
}

function distributionChart(node, found) {
  const rows = found.bins.reduce((sum, bin) => sum + sizeOf(bin), 0);
  const caption = element("figcaption", "", `${features[node.split].name} in the ${counted(rows, "scored row")} of node ${node.number}`);
  return element("figure", "spread", caption, (found.ends ? histogram : valueBars)(node, found));
}
