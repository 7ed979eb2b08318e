// What the browser keeps. The file is the truth, so a mark counts only while the file has the label that it was made against.

const [OLD_STORE, STORE] = [1, 2].map((version) => `deadpan marks ${version} ${content.origin.key}${isBinary ? "" : ` ${content.task}`}`);
/** No file has this label. So a mark that was once saved, or overruled, is never laid over a later file. */
const SPENT = "spent";
const madeWith = [...content.given, ...content.marks];
/**
 * `marks` holds a `line` and its `against` by key. `copy` is the file as it was last saved or loaded, which only
 * the page with its `stamp` believes. A line that the page was made with stands there as its number.
 */
let store = { marks: new Map(), copy: null };

const listChanges = () => [...store.marks].filter(([key, { line }]) => line.label !== labelIn(state.file.labels, key));
const listUnsaved = () => listChanges().filter(([key, { against }]) => against === labelIn(state.file.labels, key));
const listConflicts = () => listChanges().filter(([key, { against }]) => against !== labelIn(state.file.labels, key));

function readKept(name) {
  try {
    return JSON.parse(localStorage.getItem(name));
  } catch {
    return null;
  }
}

/** Read first, since another tab may have marked or saved. */
function changeStore(change) {
  const kept = state.couldLoseMarks ? null : readKept(STORE);
  if (kept) store = { marks: new Map(kept.marks), copy: kept.copy };
  if (store.copy?.stamp === content.stamp) setFile(store.copy.name, store.copy.lines.map((line) => (typeof line === "number" ? madeWith[line] : line)));
  find("saved").replaceChildren();
  change();
  for (const [, kept] of listConflicts()) kept.against = SPENT;
  try {
    localStorage.setItem(STORE, JSON.stringify({ marks: [...store.marks], copy: store.copy }));
    localStorage.removeItem(OLD_STORE);
    state.couldLoseMarks = false;
  } catch {
    state.couldLoseMarks = true;
    find("saved").textContent = "This browser can't keep your marks. Save them before you close the page.";
  }
  showMarks();
}

function keepMark(key, line) {
  const against = labelIn(state.file.labels, key);
  if (line.label !== against) store.marks.set(key, { line, against });
  else if (store.marks.get(key)?.line.label !== against) store.marks.delete(key);
}

function keepFile(name, lines) {
  const numbers = new Map(madeWith.map((line, n) => [JSON.stringify(line), n]));
  store.copy = { stamp: content.stamp, name, lines: lines.map((line) => numbers.get(JSON.stringify(line)) ?? line) };
  setFile(name, lines);
}

/** Call this only for a file that came from the disk. A page can't know where its own download went. */
function dropFiledMarks() {
  store.marks = new Map(listChanges());
}

/** Version 1 kept saved and unsaved marks alike, and null for a removed one. So they count only where there is no file. */
function upgradeStore() {
  for (const [key, kept] of readKept(OLD_STORE) ?? []) {
    const line = kept ?? { ...state.file.labels.get(key), label: labelIn(given, key) };
    store.marks.set(key, { line, against: content.origin.marks_time === null ? labelIn(given, key) : SPENT });
  }
}

function restoreMarks() {
  setFile(content.origin.marks_file, content.marks);
  changeStore(() => {
    upgradeStore();
    if (store.copy?.stamp === content.stamp) return;
    store.copy = null;
    dropFiledMarks();
  });
  const unsaved = listUnsaved();
  if (unsaved.length) find("saved").append(` This browser has kept ${count(unsaved.length, "unsaved change")} from an earlier visit. `, offerToForget("forget", unsaved));
}

function offerToForget(id, marks) {
  const forget = () => {
    if (!confirm(`Forget ${count(marks.length, "mark")} that the file doesn't have? This can't be undone.`)) return;
    changeStore(() => marks.forEach(([key]) => store.marks.delete(key)));
    chooseView(state.view);
  };
  return make("button", { id, click: forget }, "Forget them…");
}

function showConflicts() {
  const conflicts = listConflicts();
  if (!conflicts.length) return find("conflicts").replaceChildren();
  const use = (chosen) => () => changeStore(() => chosen.forEach(([key, { line }]) => keepMark(key, line)));
  const items = conflicts.map(([key, { line }], n) => make("li", {},
    make("bdi", {}, shorten(line.text || line.id || key, 100)), make("span", { class: "soft" }, " · the file: "), showLabel(labelIn(state.file.labels, key)),
    make("span", { class: "soft" }, " · yours: "), showLabel(line.label), " ", make("button", { click: use([conflicts[n]]) }, "Use mine")));
  find("conflicts").replaceChildren(
    `The file differs from ${count(conflicts.length, "mark")} that this browser has kept. The file's labels count. `,
    make("button", { id: "use-all", click: use(conflicts) }, "Use all of mine"), " ", offerToForget("forget-conflicts", conflicts),
    make("ul", {}, items));
}
