// The content, what the user has chosen, and the rows that follow from both.
// Users' text enters the page only through `make`, as text nodes, and never reaches Plotly.

const find = (id) => document.getElementById(id);

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

async function unpack(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length).map((_, n) => letters.charCodeAt(n));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const content = await unpack(find("content").textContent);
const { rows } = content;
const labelNames = content.labelNames ?? ["not sarcastic", "sarcastic"];
const [isBinary, isMultilabel] = ["binary", "multilabel"].map((task) => content.task === task);
// A label is 0 or 1, the name of a class, or a sorted list of names in JSON.
const classes = isBinary ? [1, 0] : labelNames;
const listClasses = (label) => (isMultilabel ? JSON.parse(label ?? "[]") : [label]);
const nameLabel = (label) => (isBinary ? labelNames[label] : listClasses(label).join(", ") || "no class");
const topic = isBinary ? (content.labelNames?.[1] ?? "sarcasm") : "the likeliest class";
const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);
const hasLabels = rows.some((row) => row.label !== null);

rows.forEach((row, place) => {
  row.place = place;
  row.response = row.turns.at(-1);
  row.result = row.label === null || row.verdict === null ? 3 : row.label === row.verdict ? 0 : 1 + (row.label === 1);
});

const RESULTS = ["right", isBinary ? "false alarm" : "wrong", "missed", rows.some((row) => row.verdict === null) ? "no label or no verdict" : "no label"];
const SPLITS = [...new Set(rows.map((row) => row.split))];
const LABELS = isBinary ? [0, 1] : [...new Set(rows.flatMap((row) => [row.label, row.verdict]))].filter((label) => label !== null).sort();
const TENTHS = ["0 to 0.2", "0.2 to 0.4", "0.4 to 0.6", "0.6 to 0.8", "0.8 to 1"];

function deriveFacet(name, values, code) {
  return { kind: "Result", name, values, codes: rows.map(code) };
}

// A facet gives each row one of a few values. These five are known of every row.
const derived = {
  label: deriveFacet("label", [...LABELS.map(nameLabel), "no label"], (row) => [...LABELS, null].indexOf(row.label)),
  probability: deriveFacet("probability", [...TENTHS, "no verdict"], (row) => (row.verdict === null ? 5 : Math.min(4, Math.floor(row.probability * 5)))),
  verdict: deriveFacet("verdict", [...LABELS.map(nameLabel), "no verdict"], (row) => [...LABELS, null].indexOf(row.verdict)),
  result: deriveFacet("mistake", RESULTS, (row) => row.result),
  split: deriveFacet("split", SPLITS, (row) => SPLITS.indexOf(row.split)),
};
const facets = [
  ...(hasLabels ? [derived.label, derived.result] : []),
  derived.probability,
  derived.verdict,
  ...(content.isWorkspace ? [derived.split] : []),
  ...content.facets,
];

const state = {
  map: content.maps.find((map) => map.name === content.neighbours.stateSet),
  layer: 0,
  colour: facets[0],
  view: "all",
  /** The places of the rows that were dragged over, or null. */
  selection: null,
  sort: null,
  page: 0,
  open: null,
  /** The row that was last opened in the table. `open` may be a neighbour of it. */
  cursor: null,
  /** The file of labels or corrections, as this page last knew it: its `name`, `lines`, and `labels` by key. */
  file: null,
  /** The line of each label that is in force, by its key: the file's, or an unsaved mark's. */
  marks: new Map(),
  couldLoseMarks: false,
  /** The rows that are offered for labelling. They stay put while they are being marked. */
  offered: { random: [], worthLabelling: [] },
  patterns: [],
  /** The rows of the list that pass the filters, and those of them that are selected. */
  matching: [],
  shown: [],
};

function listRows(view) {
  if (view === "all") return rows.slice(0, content.nSampled);
  if (view === "marked") return rows.filter((row) => markOf(row) !== null);
  return state.offered[view] ?? content.lists[view].map((n) => rows[n]);
}

/** The texts of a row that a search reads, as they were typed, the response first. */
function listSearched(row) {
  return [row.response, ...(find("in-context").checked ? row.turns.slice(0, -1) : []), row.id];
}

function filterRows() {
  const chosen = [
    [derived.split, find("filter-split").value],
    [derived.label, find("filter-label").value],
    [derived.result, find("filter-result").value],
    [facets[find("facet").value], find("filter-facet").value],
  ].filter(([, value]) => value !== "");
  return listRows(state.view).filter(
    (row) =>
      chosen.every(([facet, value]) => facet.codes[row.place] === Number(value)) &&
      state.patterns.every((pattern) => listSearched(row).some((text) => pattern.test(text))),
  );
}

function showLabel(label) {
  if (label === null) return make("span", { class: "soft" }, "none");
  return make("bdi", { class: ["sincere", "sarcastic"][isBinary ? label : -1] ?? null }, nameLabel(label));
}
