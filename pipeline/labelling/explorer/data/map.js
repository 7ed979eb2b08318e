// The map: Plotly draws the points, as SVG so that no GPU is needed.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const GLYPHS = { circle: "●", "triangle-up": "▲", square: "■", diamond: "◆", cross: "✚", x: "✖", "triangle-down": "▼", star: "★" };
const SYMBOLS = Object.keys(GLYPHS);
// Okabe and Ito's colours. Every value also has a shape of its own.
const [BLUE, ORANGE, GREY] = ["#1f7ac9", "#e8890c", "#929aa3"];
const DISTINCT = [BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#8c5a2b", "#b5a800", GREY];
const ORDERED = ["#1560b8", "#74b3e8", GREY, "#f2b866", "#cc6600", "#cc79a7"];
const MARGIN = 1.06;
const [N_SKETCHED, N_BACKDROP] = [1500, 800];
/** In milliseconds. */
const PAUSE = 400;

function listStyles(facet) {
  const style = (color, symbol) => ({ color, symbol });
  if (facet === derived.result) {
    return [style(GREY, "circle"), style(ORANGE, "triangle-up"), style(BLUE, "triangle-down"), style("#cc79a7", "square")];
  }
  if (facet === derived.probability || facet.isOrdered) {
    const symbols = ["circle", "diamond", "square", "cross", "triangle-up", "x"];
    return ORDERED.map((color, n) => style(color, symbols[n]));
  }
  const colors = facet === derived.label && isBinary ? [BLUE, ORANGE, GREY] : facet.kind === "Features" ? [GREY, ORANGE] : DISTINCT;
  return colors.map((color, n) => style(color, SYMBOLS[n]));
}

/** Part the matching rows by colour. Values past the last style share it. */
function groupRows() {
  const { values, codes } = state.colour;
  const groups = listStyles(state.colour).slice(0, values.length).map((style, n) => ({ ...style, name: values[n], rows: [] }));
  if (values.length > groups.length) groups.at(-1).name = "(others)";
  for (const row of state.matching) groups[Math.min(codes[row.place], groups.length - 1)].rows.push(row);
  return groups.filter((group) => group.rows.length);
}

/** One pair of ranges for all of an encoder's layers, so that the frame never moves. */
function frameMap() {
  const reach = (axis) => {
    const values = state.map.points.flatMap((layer) => layer[axis]);
    const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
    const half = (MARGIN * (high - low)) / 2 || 1;
    return [(low + high) / 2 - half, (low + high) / 2 + half];
  };
  state.ranges = [reach(0), reach(1)];
}

let [drawing, completing] = [null, null];

/**
 * Draw after the table has been painted, and once however many changes came meanwhile. Of many
 * points a sketch comes first, and the rest once the user pauses, so that typing never waits.
 */
function drawMap() {
  const draw = async (step) => {
    await plotPoints(step);
    if (drawing !== null) return;
    if (step > 1) completing = setTimeout(() => draw(1), PAUSE);
    else find("map").setAttribute("aria-busy", "false");
  };
  find("map").setAttribute("aria-busy", "true");
  clearTimeout(completing);
  drawing ??= requestAnimationFrame(() => setTimeout(() => {
    drawing = null;
    draw(Math.ceil(state.matching.length / N_SKETCHED) || 1);
  }));
}

/** Plot one in every `step` of the matching rows. */
async function plotPoints(step) {
  const [xs, ys] = state.map.points[state.layer];
  const groups = groupRows();
  const size = Math.max(3.5, Math.min(8, 260 / Math.sqrt(state.matching.length || 1)));
  const trace = (members, marker) => ({
    type: "scatter",
    mode: "markers",
    x: members.map((row) => xs[row.place]),
    y: members.map((row) => ys[row.place]),
    customdata: members.map((row) => row.place),
    hoverinfo: "none",
    marker,
  });
  // The largest group goes underneath, where it hides no other.
  const traces = groups.toSorted((a, b) => b.rows.length - a.rows.length).map(({ rows: all, color, symbol }) => {
    const members = all.filter((_, n) => n % step === 0);
    return {
      ...trace(members, { color, symbol, size: symbol.startsWith("triangle") ? 1.35 * size : size, opacity: 0.75 }),
      selectedpoints: state.selection && members.flatMap((row, n) => (state.selection.has(row.place) ? [n] : [])),
    };
  });
  traces.unshift({ ...trace(listBackdrop(), { color: darkScheme.matches ? "#2c343e" : "#e4e8ec", size: 4 }), hoverinfo: "skip" });
  const axis = (range) => ({ visible: false, range: [...range] });
  const layout = {
    xaxis: axis(state.ranges[0]),
    yaxis: axis(state.ranges[1]),
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    hovermode: "closest",
    // Plotly leaves a swipe to the browser only where dragging is off.
    dragmode: find("drag").value || false,
    selections: [],
  };
  find("legend").replaceChildren(...groups.map(({ name, color, symbol, rows: members }) =>
    make("li", {},
      make("span", { style: `color: ${color}`, "aria-hidden": "true" }, `${GLYPHS[symbol]} `),
      make("bdi", {}, shorten(name, 40)),
      make("span", { class: "soft" }, ` (${number(members.length)})`))));
  await Plotly.react("map", traces, layout, { displayModeBar: false, doubleClick: false, showTips: false });
  placeRing();
}

/** Enough of the rows that a filter hides to keep the map's outline. */
function listBackdrop() {
  const matching = new Set(state.matching);
  const step = Math.ceil(content.nSampled / N_BACKDROP);
  return listRows("all").filter((row) => row.place % step === 0 && !matching.has(row));
}

/** The ring is no part of the plot, so opening a thread redraws nothing. */
function placeRing() {
  const ring = find("ring");
  ring.hidden = !state.open;
  if (!state.open) return;
  const [x, y] = state.ranges.map(([low, high], axis) => (state.map.points[state.layer][axis][state.open.place] - low) / (high - low));
  Object.assign(ring.style, { left: `${100 * x}%`, top: `${100 - 100 * y}%` });
}

/** Zoom about the open thread, or else the middle. */
function zoom(factor) {
  state.ranges = state.ranges.map(([low, high], axis) => {
    const middle = state.open ? state.map.points[state.layer][axis][state.open.place] : (low + high) / 2;
    return [middle - (factor * (high - low)) / 2, middle + (factor * (high - low)) / 2];
  });
  drawMap();
}

/** What dragging does, for the keyboard: select the matching rows that lie nearest to one. */
function selectAround(centre, size) {
  const [xs, ys] = state.map.points[state.layer];
  const distance = ({ place }) => Math.hypot(xs[place] - xs[centre.place], ys[place] - ys[centre.place]);
  const nearest = state.matching.toSorted((a, b) => distance(a) - distance(b)).slice(0, size);
  select(nearest.map((row) => row.place));
}

/** By the outline, since the points that Plotly knows of may be only a sketch. */
function listEnclosed({ lassoPoints, range }) {
  const [xs, ys] = state.map.points[state.layer];
  const [outline, canvas] = [new Path2D(), make("canvas", {}).getContext("2d")];
  if (lassoPoints) lassoPoints.x.forEach((x, n) => outline.lineTo(x, lassoPoints.y[n]));
  else outline.rect(range.x[0], range.y[0], range.x[1] - range.x[0], range.y[1] - range.y[0]);
  return state.matching.filter(({ place }) => canvas.isPointInPath(outline, xs[place], ys[place]));
}

function select(places) {
  state.selection = new Set(places);
  refresh();
}

function showLayers() {
  const { points, probes } = state.map;
  const [low, high] = [Math.min(...probes), Math.max(...probes)];
  find("layers").replaceChildren(...points.map((_, layer) => {
    const score = probes[layer];
    const name = `Layer ${layer}${probes.length ? `, probe macro-F1 ${score.toFixed(3)}` : ""}`;
    const height = probes.length ? 4 + (20 * (score - low)) / (high - low || 1) : 4;
    const choose = () => chooseLayer(layer);
    return make("label", { title: name },
      make("input", { type: "radio", name: "layer", class: "unseen", "aria-label": name, change: choose }),
      probes.length && probes.length <= 13 ? score.toFixed(2).replace(/^0/, "") : null,
      make("i", { style: `height: ${height}px` }),
      points.length <= 13 || layer % 2 === 0 ? String(layer) : "\u00a0");
  }));
  chooseLayer(state.map.best);
}

function chooseLayer(layer) {
  const { probes, best } = state.map;
  state.layer = layer;
  find("layers").querySelectorAll("input")[layer].checked = true;
  const score = probes.length ? `: a linear probe's macro-F1 is ${probes[layer].toFixed(3)}${layer === best ? ", the best" : ""}` : "";
  find("layers-title").textContent = `Layer ${layer}${score}`;
  drawMap();
}

async function startMap() {
  const [map, tip] = [find("map"), find("tip")];
  frameMap();
  await Plotly.newPlot(map, [], {}, { displayModeBar: false });
  if (matchMedia("(pointer: coarse), (max-width: 50rem)").matches) find("drag").value = "";
  map.on("plotly_click", ({ points }) => {
    openThread(rows[points[0].customdata], { reveal: true });
    // Plotly leaves the focus where it was, perhaps in the search box, which would take the keys.
    find("thread").focus({ preventScroll: true });
  });
  map.on("plotly_hover", ({ points, event }) => {
    const isLow = event.clientY > map.getBoundingClientRect().top + map.clientHeight / 3;
    tip.textContent = shorten(rows[points[0].customdata].response, 160);
    Object.assign(tip.style, { top: isLow ? ".3rem" : "", bottom: isLow ? "" : ".3rem" });
    tip.hidden = false;
  });
  map.on("plotly_unhover", () => (tip.hidden = true));
  map.on("plotly_selected", (event) => {
    // Plotly also reports a click, and its own redrawing, as a selection without an outline.
    if (!event?.lassoPoints && !event?.range) return;
    select(listEnclosed(event).map((row) => row.place));
  });
  map.on("plotly_relayouting", () => (find("ring").hidden = true));
  map.on("plotly_relayout", () => {
    state.ranges = [[...map.layout.xaxis.range], [...map.layout.yaxis.range]];
    placeRing();
  });
  showLayers();
  new ResizeObserver(() => Plotly.Plots.resize(map)).observe(map);
  darkScheme.addEventListener("change", drawMap);
}
