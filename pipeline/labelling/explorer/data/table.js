// The table, a page of rows at a time, and the scores of all that it lists.

const PAGE = 50;
/** The letters of a post that the narrowest table is sure to show. */
const N_SEEN = 30;
const collator = new Intl.Collator("en", { numeric: true });
const COLUMNS = [
  { name: "Post", key: (row) => row.response.slice(0, 100), show: showPost },
  { name: "Label", key: (row) => LABELS.indexOf(row.label), show: showLabelAndMark },
  { name: "Prob.", key: (row) => row.probability ?? -1, show: (row) => row.probability?.toFixed(2) ?? "" },
  { name: "Result", key: (row) => (row.result % 3 ? Math.abs((row.label === 1) - row.probability) : -row.result), show: showResult },
  { name: "Doubt", key: (row) => row.doubt, show: (row) => row.doubt.toFixed(2) },
];

function listColumns() {
  return COLUMNS.filter(({ name }) => name !== (state.view === "doubtful" ? "Result" : "Doubt"));
}

/** The response, and a line for each match that its start doesn't show. */
function showPost(row) {
  const lines = state.patterns.flatMap((pattern) => {
    if (pattern.test(row.response) && row.response.search(pattern) < N_SEEN) return [];
    const text = listSearched(row).find((each) => pattern.test(each)) ?? "";
    const start = Math.max(0, text.search(pattern) - N_SEEN / 2);
    return [`${start ? "…" : ""}${text.slice(start, start + 200)}`];
  });
  return make("div", {},
    make("div", { class: "clamp", dir: "auto" }, highlight(shorten(row.response, 300) || "(empty)", state.patterns)),
    [...new Set(lines)].map((line) => make("div", { class: "clamp soft small", dir: "auto" }, highlight(line, state.patterns))),
    row.notes.length ? make("div", { class: "soft small" }, row.notes.map((note) => NOTES[note][0]).join(", ")) : null);
}

function showResult(row) {
  if (row.verdict === null) return make("span", { class: "soft" }, "no verdict");
  if (row.label === null) return make("span", {}, "→ ", showLabel(row.verdict));
  return make("span", { class: row.result ? null : "soft" }, `${row.result ? "✗" : "✓"} ${RESULTS[row.result]}`);
}

function showLabelAndMark(row) {
  if (markOf(row) === null) return showLabel(row.firstLabel);
  const first = [null, markOf(row)].includes(row.firstLabel) ? null : make("s", { class: "soft" }, nameLabel(row.firstLabel));
  return make("span", {}, first, make("div", {}, "✎\u00a0", showLabel(markOf(row))));
}

function sortRows(list) {
  if (!state.sort) return list;
  const { column, sign } = state.sort;
  const compare = column.name === "Post" ? collator.compare : (a, b) => a - b;
  const keyed = list.map((row) => [column.key(row), row]);
  return keyed.sort((a, b) => sign * compare(a[0], b[0])).map(([, row]) => row);
}

function showHeader() {
  find("table").tHead.rows[0].replaceChildren(...listColumns().map((column, n) => {
    const sign = state.sort?.column === column ? state.sort.sign : 0;
    const first = column.name === "Post" ? 1 : -1;
    const sort = () => {
      state.sort = sign === -first ? null : { column, sign: sign ? -first : first };
      listShown();
      find("table").tHead.querySelectorAll("button")[n].focus();
    };
    const order = sign ? (sign > 0 ? "ascending" : "descending") : null;
    return make("th", { scope: "col", class: column.name.toLowerCase(), "aria-sort": order }, make("button", { click: sort }, column.name));
  }));
}

function showTable() {
  const start = state.page * PAGE;
  const page = state.shown.slice(start, start + PAGE);
  const body = find("table").tBodies[0];
  const hadFocus = body.contains(document.activeElement);
  // One row is a stop for the Tab key, and the arrows do the rest.
  const stop = page.includes(state.cursor) ? state.cursor : page[0];
  body.replaceChildren(...page.map((row) =>
    make("tr", {
      tabindex: row === stop ? 0 : -1,
      "aria-current": row === state.open ? "true" : null,
      click: () => openThread(row, { reveal: true }),
      keydown: (event) => pressInRow(event, row),
    }, listColumns().map((column) => make("td", { class: column.name.toLowerCase() }, column.show(row))))));
  find("empty").hidden = page.length > 0;
  find("page").textContent = page.length ? `${number(start + 1)}–${number(start + page.length)}` : "";
  find("previous").disabled = start === 0;
  find("next").disabled = start + PAGE >= state.shown.length;
  if (hadFocus) focusTable();
}

function focusTable() {
  (find("table").querySelector("tr[tabindex='0']") ?? find("search")).focus();
}

function turnPage(step) {
  state.page += step;
  showTable();
  find("table-frame").scrollTop = 0;
}

function pressInRow(event, row) {
  const at = state.shown.indexOf(row);
  const moves = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + PAGE, PageUp: at - PAGE, Home: 0, End: Infinity };
  if (event.key in moves) {
    openThread(state.shown[Math.max(0, Math.min(moves[event.key], state.shown.length - 1))]);
  } else if (event.key === "Enter" || event.key === " ") {
    openThread(row, { reveal: true });
    find("thread").focus({ preventScroll: true });
  } else {
    return;
  }
  event.preventDefault();
}

/** The measures of the report, unweighted: 0 / 0 counts as 0. */
function describeScores(list) {
  const tally = (name, ...fields) => list.filter((row) => fields.every((field) => listClasses(row[field]).includes(name))).length;
  const counts = classes.map((name) => [tally(name, "label", "scoredAs"), tally(name, "label"), tally(name, "scoredAs")]);
  const ratio = (part, whole) => part / (whole || 1);
  const f1s = counts.filter(([, nTrue, nCalled]) => isBinary || nTrue + nCalled).map(([hits, nTrue, nCalled]) => ratio(2 * hits, nTrue + nCalled));
  const [hits, nTrue, nCalled] = counts[0];
  const scores = {
    "macro-F1": ratio(f1s.reduce((sum, f1) => sum + f1, 0), f1s.length),
    accuracy: ratio(list.filter((row) => row.label === row.scoredAs).length, list.length),
    ...(isBinary && { [`${topic} precision`]: ratio(hits, nCalled), [`${topic} recall`]: ratio(hits, nTrue) }),
  };
  return Object.entries(scores).map(([name, score]) => `${name}\u00a0${score.toFixed(3)}`).join(", ");
}

function showScores() {
  const { shown, selection, view } = state;
  const nCalled = shown.filter((row) => row.verdict).length;
  const nJudged = shown.filter((row) => row.verdict !== null).length;
  const called = nJudged && isBinary ? [`, ${Math.round((100 * nCalled) / nJudged)}% called `, make("bdi", {}, labelNames[1])] : [];
  const lines = [make("p", {}, make("b", { id: "count" }, count(shown.length, "post")), selection ? " selected on the map" : "", called)];
  // The other lists hold rows for being wrong, so their scores would say nothing.
  for (const split of view === "all" ? SPLITS : []) {
    const labelled = shown.filter((row) => row.split === split && row.label !== null);
    const scored = labelled.filter((row) => row.verdict !== null && !row.notes.includes("learned"));
    const nCorrected = scored.filter((row) => ![null, row.label].includes(row.firstLabel)).length;
    const nPicked = scored.filter((row) => ["picked", "browsed"].includes(state.marks.get(row.key)?.drawn) && !content.isWorkspace).length;
    const nOverruled = scored.filter((row) => row.scoredAs !== row.verdict).length;
    const name = { train: "training, out of fold", test: "test" }[split] ?? "labelled";
    const cautions = [
      nCorrected ? make("b", {}, `, ${number(nCorrected)} with a corrected label`) : null,
      nPicked ? make("b", {}, `, ${number(nPicked)} not drawn at random`) : null,
    ];
    if (scored.length) lines.push(make("p", { id: `scores-${split}` }, `${number(scored.length)} ${name}`, cautions, `: ${describeScores(scored)}`));
    if (nOverruled) lines.push(make("p", { id: "overruled" }, `Scores ignore authors' marks such as /s, which decided the verdict on ${count(nOverruled, "post")}.`));
    const nLeft = labelled.length - scored.length;
    if (nLeft) lines.push(make("p", { id: "unscored" }, `Not scored: ${count(nLeft, "labelled post")} that the detector learned from, or that are empty or foreign.`));
  }
  find("scores").replaceChildren(...lines);
}

function listShown() {
  const { matching, selection } = state;
  state.shown = sortRows(selection ? matching.filter((row) => selection.has(row.place)) : matching);
  state.page = 0;
  // Keys mark the open post, so it must not stay open out of the list.
  if (state.open && !state.shown.includes(state.open)) {
    state.open = null;
    placeRing();
  }
  showThread();
  find("save-rows").disabled = !state.shown.length;
  showHeader();
  showTable();
  showScores();
  find("table-frame").scrollTop = 0;
}

/** Bring everything into line with the list, the filters and the selection. */
function refresh() {
  state.patterns = parseSearch(find("search").value);
  state.matching = filterRows();
  listShown();
  drawMap();
}
