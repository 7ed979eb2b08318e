// Marks, and the lines of the file that they change. A mark belongs to a post's text.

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

function groupByKey(items, findKey) {
  const groups = new Map();
  for (const item of items) {
    const key = findKey(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

for (const row of rows) row.key = keyOf(describeRow(row));
const copies = groupByKey(rows, (row) => row.key);
const hasLabel = (line) => line.label !== null;
/** Each labelled post's line. The later of two counts. */
const indexLabels = (lines) => new Map(lines.filter(hasLabel).map((line) => [keyOf(line), line]));
const labelIn = (index, key) => index.get(key)?.label ?? null;
/** The labels in the posts' own file. */
const given = indexLabels(content.given);
const markOf = ({ key }) => (labelIn(state.marks, key) === labelIn(given, key) ? null : labelIn(state.marks, key));
const isLabelled = (row) => (markOf(row) ?? row.firstLabel) !== null;

/** Take these lines as the file's, beside the labels and grades that only the posts' own file has. */
function setFile(name, lines) {
  const [labelled, graded] = [indexLabels(lines), new Set(lines.filter((line) => "grade" in line).map(keyOf))];
  const all = [...content.given.filter((line) => !(hasLabel(line) ? labelled : graded).has(keyOf(line))), ...lines];
  state.file = { name, lines: all, labels: indexLabels(all) };
}

/** A label of null removes the mark. So does a workspace row's first label, which corrects nothing. */
function mark(row, label) {
  const isRemoved = label === null || (content.isWorkspace && label === row.firstLabel);
  const line = { ...describeRow(row), label: isRemoved ? labelIn(given, row.key) : label, drawn: describeDraw(row) };
  changeStore(() => keepMark(row.key, line));
}

/** Here "random" says only that the post was met in the whole random list. `listRun` has the last word. */
function describeDraw(row) {
  const { view, offered, shown, sort, marks } = state;
  if (view === "random" && !sort && shown.length === offered.random.length && shown.includes(row)) return "random";
  if (marks.has(row.key)) return marks.get(row.key).drawn;
  return ["worthLabelling", "mistakes"].includes(view) && listRows(view).includes(row) ? "picked" : "browsed";
}

/** The random sample: the labelled posts from the top of the draw, with no gap, down to the last that was labelled there. */
function listRun() {
  const drawn = content.lists.random.map((place) => rows[place]);
  const gap = drawn.findIndex((row) => !state.marks.has(row.key));
  const wasMetThere = ({ drawn, sample = content.sample }) => drawn === "random" && sample === content.sample;
  const unbroken = gap < 0 ? drawn : drawn.slice(0, gap);
  return unbroken.slice(0, unbroken.findLastIndex((row) => wasMetThere(state.marks.get(row.key))) + 1);
}

/** The file's lines with the unsaved marks. A new label gets a line for each post that has its text. */
function listLines() {
  const unsaved = new Map(listUnsaved());
  const kept = state.file.lines.flatMap((line) => {
    const { label } = (hasLabel(line) && unsaved.get(keyOf(line))?.line) || line;
    return label !== null || "grade" in line ? [{ ...line, label }] : [];
  });
  const added = [...unsaved].filter(([key]) => !state.file.labels.has(key)).flatMap(([key, { line }]) =>
    (copies.get(key)?.map(describeRow) ?? [{}]).map((post) => ({ ...line, ...post, drawn: line.drawn === "random" ? "browsed" : line.drawn, sample: undefined })));
  return addSample([...kept, ...added]);
}

/** Give this file's sample one line for each post of the run, and no other. Other files' samples stay whole. */
function addSample(lines) {
  const byKey = groupByKey(lines, keyOf);
  const drawable = new Set(content.lists.random.map((place) => rows[place].key));
  for (const line of lines) {
    if (hasLabel(line) && line.sample === content.sample && drawable.has(keyOf(line))) Object.assign(line, { drawn: "browsed", sample: undefined });
  }
  const joined = new Set();
  for (const row of listRun()) {
    const own = byKey.get(row.key);
    const isAnothers = ({ id }) => id !== row.id && copies.get(row.key).some((copy) => copy.id === id);
    let line = own.find((each) => hasLabel(each) && !each.sample && !isAnothers(each));
    if (!line) lines.push((line = { ...describeRow(row), label: labelIn(state.marks, row.key) }));
    Object.assign(line, { drawn: "random", sample: content.sample });
    // Only a random label may share a grade's line. Any other would take the post out of the grades' sample.
    const graded = own.find((each) => !hasLabel(each) && !joined.has(each));
    if (!graded || "grade" in line) continue;
    Object.assign(line, { ...graded, ...line });
    joined.add(graded);
  }
  return lines.filter((line) => !joined.has(line));
}

function showMarks() {
  const unsaved = listUnsaved();
  state.marks = new Map(state.file.labels);
  for (const [key, { line }] of unsaved) {
    if (hasLabel(line)) state.marks.set(key, { ...state.marks.get(key), ...line });
    else state.marks.delete(key);
  }
  const news = unsaved.length ? ` (${count(unsaved.length, "change")})` : "";
  find("save-marks").textContent = `Save ${count(state.marks.size, content.isWorkspace ? "correction" : "label")}${news}`;
  // A file with no line is how the last correction is withdrawn.
  find("save-marks").disabled = !unsaved.length && !state.file.lines.length && !content.marks.length;
  showConflicts();
  showViews();
  if (state.view === "marked") refresh();
  else showTable();
  if (state.open) showThread();
}
