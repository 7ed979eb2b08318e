// One thread in full.

const N_AROUND = 50;
const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;

const NOTES = {
  empty: ["empty", "This post has no text, so it gets no verdict."],
  language: ["another language", "This post is in a language that the detector didn't learn, so it gets no verdict."],
  cut: ["cut", "This post is too long to be read to its end."],
  marked: ["marked by its author", "The author marked this post as sarcastic, as with /s."],
  learned: ["learned from", "The detector has learned from this post, so its verdict proves nothing."],
};
const closedThread = [...find("thread").children];

function showThread() {
  const row = state.open;
  const pane = find("thread");
  if (!row) return pane.replaceChildren(...closedThread);
  const isNeighbour = history.state?.from === "thread";
  const focused = pane.contains(document.activeElement) ? document.activeElement.id || "thread" : null;
  pane.replaceChildren(make("div", {},
    make("button", { id: "back", class: isNeighbour ? null : "to-table", click: goBack }, isNeighbour ? "← Back to the last post" : "↑ Back to the table"),
    make("h2", {}, `${{ train: "Training row", test: "Test row" }[row.split] ?? "Post"} `, make("bdi", {}, row.id)),
    showTopSentence(row),
    showTurns("raw", row.turns),
    showVerdict(row),
    row.notes.map((note) => make("p", { class: "note small" }, NOTES[note][1])),
    showSentences(row),
    row.verdict === null ? null : [make("h3", {}, "Words"), showWords(row), make("h3", {}, "Each head's probability"), showVotes(row)].flat(),
    make("h3", {}, "Cleaned"),
    showTurns("cleaned", row.cleaned),
    make("h3", {}, "Features"),
    showFeatures(row),
    make("h3", {}, content.isWorkspace ? "Nearest training posts" : "Nearest posts"),
    showNeighbours(row),
    make("button", { id: "around", click: () => selectAround(row, N_AROUND) }, `Select the ${N_AROUND} nearest on the map`)),
  showMarking(row));
  if (focused) (find(focused) ?? pane).focus({ preventScroll: true });
}

function showTurns(id, turns) {
  return make("div", { id }, turns.map((turn) => make("p", { class: "turn", dir: "auto" }, turn ? highlight(turn, state.patterns) : make("i", {}, "(empty)"))));
}

function showVerdict(row) {
  const first = nameLabel(row.firstLabel);
  const label = ["Label: ", showLabel(row.label), [null, row.label].includes(row.firstLabel) ? ". " : `, corrected from ${first}. `];
  const kind = row.split === "train" ? "an out-of-fold probability" : "a probability";
  return make("p", { id: "verdict" },
    row.label === null ? null : label,
    row.verdict === null ? "No verdict." : ["Verdict: ", showLabel(row.verdict), `, at ${kind} of `, make("b", {}, row.probability.toFixed(3)), "."],
    row.split === "train" && isBinary ? ` Its fold's threshold is ${row.threshold.toFixed(3)}.` : null,
    row.doubt ? ` The models and the neighbours both dispute the label: doubt ${row.doubt.toFixed(2)}.` : null);
}

function showMarking(row) {
  const chosen = listClasses(markOf(row) ?? row.firstLabel);
  const at = state.shown.indexOf(row);
  const [previous, next] = at < 0 ? [] : [state.shown[at - 1], state.shown[at + 1]];
  const step = (id, name, text, other) =>
    make("button", { id, "aria-label": name, disabled: other ? null : "", click: () => openThread(other, { reveal: true }) }, text);
  const choose = (label) => {
    if (isMultilabel) return mark(row, JSON.stringify(classes.filter((name) => (name === label) !== chosen.includes(name)).sort()));
    mark(row, label);
    if (next && state.view in state.offered) openThread(next, { reveal: true });
  };
  const button = (label) => make("button", {
    id: `mark-${label}`,
    "aria-pressed": String(chosen.includes(label)),
    "aria-keyshortcuts": isBinary ? "NS"[label] : null,
    click: () => choose(label),
  }, make("bdi", {}, isBinary ? labelNames[label] : label));
  return make("div", { id: "marking", role: "group", "aria-label": "The right label" },
    step("previous-post", "Previous post", "‹", previous), classes.map(button),
    make("button", { id: "unmark", "aria-keyshortcuts": "U", disabled: markOf(row) === null ? "" : null, click: () => mark(row, null) }, "Unmark"),
    step("next-post", "Next post", "›", next));
}

/** A long post's verdict rests on this sentence, which may lie anywhere in it. */
function showTopSentence({ response, sentences }) {
  if (sentences.length < 2) return null;
  const { start, end, probability } = sentences.reduce((top, each) => (each.probability > top.probability ? each : top));
  return make("p", { id: "top-sentence", class: "note" },
    make("span", { class: "soft small" }, `Of its ${sentences.length} sentences, this scores highest, at ${probability.toFixed(2)}:`),
    make("bdi", {}, [...response].slice(start, end).join("")));
}

function showSentences({ response, sentences }) {
  if (sentences.length < 2) return null;
  // The offsets count code points, and a string's indices don't.
  const letters = [...response];
  const spans = sentences.flatMap(({ start, end, probability }) => [
    make("span", { class: probability >= content.threshold ? "towards" : null, style: `--strength: ${0.55 * probability}` }, letters.slice(start, end).join("")),
    make("small", { class: "soft" }, `\u00a0${probability.toFixed(2)} `),
  ]);
  return [
    make("h3", {}, "Sentences"),
    make("p", { id: "sentences", dir: "auto" }, spans),
    make("p", { class: "soft small" }, "Each sentence is followed by its own probability. Those above the threshold are underlined."),
  ];
}

function showWords(row) {
  const found = content.words[row.place];
  if (!found) return make("p", { class: "soft small" }, describeWordBudget());
  // Below this, the largest weight is too small to deserve the strongest colour.
  const largest = found.weights.reduce((most, [, weight]) => Math.max(most, Math.abs(weight)), 0.25);
  const words = found.weights.flatMap(([word, weight]) => {
    const strength = Math.abs(weight) / largest;
    const side = strength < 0.1 ? null : weight > 0 ? "towards" : "away";
    return [make("span", { class: side, style: `--strength: ${0.55 * strength}`, title: signed(weight) }, word), " "];
  });
  const top = found.weights.toSorted((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, 5);
  const listed = top.flatMap(([word, weight], n) => [n ? ", " : "", make("bdi", {}, shorten(word, 30)), `\u00a0${signed(weight)}`]);
  const probabilities = `${found.probability.toFixed(3)}${row.turns.length > 1 ? `, and ${found.withoutContext.toFixed(3)} without the context` : ""}`;
  return [
    make("p", { id: "words", dir: "auto" }, words),
    make("p", { class: "small" }, listed),
    make("p", { id: "without-context", class: "small" }, `The detector${row.split === "train" ? ", which has learned from this row," : ""} gives ${probabilities}.`),
    make("p", { class: "soft small" }, `Log-odds lost without the word. A solid line is towards ${topic}, a dotted one away.`),
  ];
}

function describeWordBudget() {
  const nExplained = Object.keys(content.words).length;
  const which = content.isWorkspace ? "the worst mistakes" : "the likeliest";
  if (content.wordsFailure) return `Not weighed, because ${content.wordsFailure}`;
  const done = nExplained ? `Weighed only for ${count(nExplained, "post")}, ${which} first, within ${content.wordSeconds} s (--word-seconds).` : "None were weighed.";
  return `${done} For any post, run: ${content.origin.words_command}`;
}

function showVotes(row) {
  return make("table", { id: "votes" }, Object.entries(content.heads).map(([name, probabilities]) => {
    const probability = probabilities[row.place];
    return make("tr", {},
      make("th", { scope: "row" }, name),
      make("td", {}, make("div", { class: "bar" }, make("i", { style: `width: ${100 * probability}%` }))),
      make("td", {}, probability.toFixed(2)));
  }));
}

function showFeatures({ place }) {
  const items = content.facets.flatMap(({ name, cells, codes }) => {
    if (cells) return cells[place] ? [[make("bdi", {}, name), ": ", make("bdi", {}, shorten(cells[place], 200))]] : [];
    return codes[place] ? [[name]] : [];
  });
  return make("ul", { id: "features" }, items.map((item) => make("li", {}, item)));
}

function showNeighbours({ place }) {
  const { stateSet, others, cosines } = content.neighbours;
  const near = content.neighbours.rows[place].map((n) => rows[n] ?? others[n - rows.length]);
  const layer = content.maps.find((map) => map.name === stateSet).best;
  const tally = content.isWorkspace && isBinary ? ` ${near.filter((other) => other.label).length} of ${near.length} are labelled ${labelNames[1]}.` : "";
  const items = near.map((other, n) => {
    const text = make("span", { class: "clamp", dir: "auto" }, shorten(other.turns.at(-1), 300) || "(empty)");
    const called = other.verdict === null ? "no verdict" : ["called ", showLabel(other.verdict)];
    const said = other.label === null ? called : showLabel(other.label);
    return make("li", {},
      make("span", { class: "small soft" }, said, `, cosine ${cosines[place][n].toFixed(2)}`),
      "place" in other ? make("button", { click: () => openNeighbour(other) }, text) : text);
  });
  return [make("p", { class: "soft small" }, `At layer ${layer} of ${stateSet}.${tally}`), make("ol", { id: "neighbours" }, items)];
}
