// The user's marks. Each belongs to a post's text, and is a line of the file that the page saves.

const STORE = `deadpan marks 1 ${content.origin.key}`;

/** A correction from before posts had names goes by its row. */
function keyOf(line) {
  if (!content.isWorkspace) return JSON.stringify([...line.context, line.text]);
  return line.post || `${line.split} ${line.id}`;
}

function describeRow({ split, id, post, response, turns, place }) {
  if (content.isWorkspace) return { split, id, post, text: response };
  const features = content.facets.filter((facet) => facet.kind === "Your features");
  return { ...Object.fromEntries(features.map((facet) => [facet.name, facet.cells[place]])), id, text: response, context: turns.slice(0, -1) };
}

for (const row of rows) row.key = keyOf(describeRow(row));
/** The lines that the posts' own file gave, which are saved beside the marks. */
const given = new Map(content.given.map((line) => [keyOf(line), line]));
const markOf = (row) => state.marks.get(row.key)?.label ?? null;
const isLabelled = (row) => (markOf(row) ?? row.firstLabel) !== null;

/** What this browser keeps for the file or workspace: lines by key, and null for a removed mark. */
function readStore() {
  try {
    return new Map(JSON.parse(localStorage.getItem(STORE)));
  } catch {
    return new Map();
  }
}

function applyChanges(changes) {
  for (const [key, line] of changes) {
    if (line) state.marks.set(key, line);
    else state.marks.delete(key);
  }
}

function changeMarks(changes) {
  applyChanges(changes);
  try {
    localStorage.setItem(STORE, JSON.stringify([...new Map([...readStore(), ...changes])]));
    find("saved").replaceChildren();
  } catch {
    state.couldLoseMarks = true;
    find("saved").textContent = "This browser can't keep your marks. Save them before you close the page.";
  }
  showMarks();
}

/** Start from the marks that the page was made with, and add those that the browser has kept. */
function restoreMarks() {
  state.marks = new Map(content.marks.map((line) => [keyOf(line), line]));
  const stored = readStore();
  const nRestored = [...stored].filter(([key, line]) => line?.label !== state.marks.get(key)?.label).length;
  applyChanges(stored);
  const forget = () => {
    localStorage.removeItem(STORE);
    restoreMarks();
    chooseView(state.view);
  };
  const notice = [`This browser has kept ${count(nRestored, "change")} to the marks from an earlier visit. `, make("button", { id: "forget", click: forget }, "Forget them")];
  find("saved").replaceChildren(...(nRestored ? notice : []));
  showMarks();
}

/** A label of null removes the mark. So does a workspace row's first label, which corrects nothing. */
function mark(row, label) {
  if (label === null || (content.isWorkspace && label === row.firstLabel)) {
    changeMarks([[row.key, null]]);
  } else if (state.view === "random" && state.offered.random.includes(row)) {
    changeMarks([...listPassedOver(row), [row.key, { ...describeRow(row), label, drawn: "random", sample: content.sample }]]);
  } else {
    const isPicked = ["worthLabelling", "mistakes"].includes(state.view) && listRows(state.view).includes(row);
    const earlier = [state.marks, given].map((lines) => lines.get(row.key)).find((line) => line && line.label !== null);
    changeMarks([[row.key, { ...describeRow(row), label, drawn: earlier ? earlier.drawn : isPicked ? "picked" : "browsed", sample: earlier?.sample }]]);
  }
}

/** The draw met these posts before `row`. They were not offered, since they had labels, but belong to the sample. */
function listPassedOver(row) {
  const met = content.lists.random.slice(0, content.lists.random.indexOf(row.place)).map((place) => rows[place]);
  return met
    .filter((other) => isLabelled(other) && state.marks.get(other.key)?.sample !== content.sample)
    .map((other) => [other.key, { ...describeRow(other), label: markOf(other) ?? other.firstLabel, drawn: "random", sample: content.sample }]);
}

/**
 * The marks, laid over the lines that the file gave. A label that is no random draw stays apart from
 * a grade's line, since it would take the post out of the grades' random sample.
 */
function listLines() {
  const unlaid = new Map(state.marks);
  const kept = content.given.map((line) => {
    const own = state.marks.get(keyOf(line));
    if (!own || (line.label === null && own.label !== null && own.drawn !== "random")) return line;
    unlaid.delete(keyOf(line));
    return { ...line, ...own };
  });
  return [...kept, ...unlaid.values()];
}

function showMarks() {
  const total = listLines().length;
  find("save-marks").textContent = `Save ${count(total, content.isWorkspace ? "correction" : "label")}`;
  // A file with no line is how the last correction is withdrawn.
  find("save-marks").disabled = !total && !content.marks.length;
  showViews();
  if (state.view === "marked") refresh();
  else showTable();
  if (state.open) showThread();
}
