// Moving between the table and threads. Every step that Back should undo is an entry in the history.

/** Open a row of the table or the map. With `reveal`, scroll to it where it is not beside the table. */
function openThread(row, { reveal = false } = {}) {
  if (history.state?.from !== "table") stepForward(row, "table");
  if (state.shown.includes(row)) state.cursor = row;
  showOpen(row, reveal);
}

function openNeighbour(row) {
  stepForward(row, "thread");
  showOpen(row, true);
  find("thread").focus({ preventScroll: true });
}

/** An entry learns its row as it is left, since browsers limit how often the history may change. */
function stepForward(row, from) {
  if (history.state) history.replaceState({ ...history.state, place: state.open?.place }, "");
  history.pushState({ place: row.place, from }, "");
}

function goBack() {
  if (history.state?.from === "thread") history.back();
  else focusTable();
}

function followHistory() {
  const row = rows[history.state?.place] ?? null;
  if (history.state?.from === "table" && state.shown.includes(row)) state.cursor = row;
  showOpen(row, true);
  if (row) find("thread").focus({ preventScroll: true });
  else focusTable();
}

function showOpen(row, reveal) {
  state.open = row;
  const at = state.shown.indexOf(state.cursor);
  if (at >= 0) state.page = Math.floor(at / PAGE);
  showTable();
  const [frame, current] = [find("table-frame"), find("table").querySelector("[aria-current]")];
  const offset = current ? current.getBoundingClientRect().top - frame.getBoundingClientRect().top : 0;
  if (current && (offset < 0 || offset > frame.clientHeight - 30)) frame.scrollTop += offset - frame.clientHeight / 2;
  showThread();
  placeRing();
  const pane = find("thread");
  pane.scrollTop = 0;
  if (row && reveal && pane.offsetTop > find("table-pane").offsetTop) pane.scrollIntoView();
}

/** Keys act on the thread that is shown, wherever the focus is, unless they are being typed. */
function pressKey(event) {
  if (!state.open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input[type=search], select")) return;
  const label = { ...(isBinary && { s: 1, n: 0 }), u: null }[event.key.toLowerCase()];
  if (label !== undefined) mark(state.open, label);
  else if (event.key === "Escape") goBack();
}

function startHistory() {
  history.scrollRestoration = "manual";
  history.replaceState(null, "");
  addEventListener("popstate", followHistory);
  addEventListener("keydown", pressKey);
}
