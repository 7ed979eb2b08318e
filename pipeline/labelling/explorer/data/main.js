// Filling the controls, and connecting them.

const VIEWS = {
  all: ["All posts", ""],
  mistakes: ["Mistakes", "The most confident mistakes first."],
  doubtful: ["Doubtful labels", "The out-of-fold models and the nearest training posts both dispute these labels, the most doubtful first. Read each before you change it: test labels changed to agree with a model flatter that model."],
  random: ["Random sample", `For deadpan ${isBinary ? "estimate" : "evaluate"}, which needs random posts. Label about 100, from the top and skipping none, with no filter or sort.${isBinary ? " Adapting learns from them too." : ""}`],
  worthLabelling: ["Worth labelling", `Posts that the detector is least sure of, no two of them alike. They are no random sample, so ${content.isWorkspace || !isBinary ? "scores on them will be too low" : "they serve deadpan adapt only, and estimate leaves them out"}.`],
  marked: ["Marked", "Marks change no score until they are saved and learned from."],
};
const N_RANDOM = 100;

/** Offer each unlabelled text once. */
function offerRows() {
  for (const view of Object.keys(state.offered)) {
    const seen = new Set();
    const unlabelled = content.lists[view].map((place) => rows[place]).filter((row) => !isLabelled(row) && !seen.has(row.key) && seen.add(row.key));
    state.offered[view] = unlabelled.slice(0, N_RANDOM);
  }
}

function chooseView(view) {
  Object.assign(state, { view, sort: null });
  offerRows();
  showViews();
  refresh();
}

function showViews() {
  for (const view of Object.keys(VIEWS)) find(`count-${view}`)?.replaceChildren(` ${number(listRows(view).length)}`);
  const [nShown, nAll] = [listRows(state.view).length, content.nListed[state.view]];
  const cut = nShown < nAll ? ` These are the first ${number(nShown)} of ${number(nAll)} among all rows.` : "";
  find("view-note").textContent = VIEWS[state.view][1] + cut + (state.view === "random" ? ` ${describeRun()}` : "");
}

function describeRun() {
  const gap = state.offered.random.findIndex((row) => !isLabelled(row));
  const isBroken = gap >= 0 && state.offered.random.slice(gap).some(isLabelled);
  return `In the sample so far: ${number(listRun().length)}.${isBroken ? ` Number ${gap + 1} of this list has no label, so none below it counts yet.` : ""}`;
}

function fillViews() {
  for (const [view, [name]] of Object.entries(VIEWS)) {
    const isExpected = ["all", "marked"].includes(view) || (view === "mistakes" && hasLabels) || (view === "doubtful" && content.isWorkspace);
    if (!isExpected && !content.lists[view].length) continue;
    find("views").append(make("label", {},
      make("input", { type: "radio", name: "view", class: "unseen", checked: view === "all" ? "" : null, change: () => chooseView(view) }),
      name, make("span", { id: `count-${view}`, class: "soft small" })));
  }
}

function fillFacets(id, isOffered) {
  for (const kind of new Set(facets.filter(isOffered).map((facet) => facet.kind))) {
    const options = facets.flatMap((facet, n) => (facet.kind === kind && isOffered(facet) ? [new Option(shorten(facet.name, 60), n)] : []));
    find(id).append(make("optgroup", { label: kind }, options));
  }
}

function fillValues(id, facet) {
  const present = new Set(facet.codes);
  const options = facet.values.flatMap((value, n) => (present.has(n) ? [new Option(shorten(value, 60), n)] : []));
  find(id).replaceChildren(new Option("any", ""), ...options);
}

function describeContent() {
  const { title, nRows, nSampled, threshold, isWorkspace, origin } = content;
  document.title = `deadpan explorer: ${title}`;
  find("title").textContent = title;
  find("about").textContent = `${count(nRows, "post")}. ${origin.made_by}`;
  if (isBinary) find("about").append(` Its threshold is ${threshold.toFixed(3)}${isWorkspace ? ", but a training row is judged by its fold's" : ""}.`);
  if (isBinary) find("yes").textContent = labelNames[1];
  else find("keys").remove();
  find("hints").textContent = origin.hints.join(" ");
  find("load-marks").textContent = LOAD;
  find("marks-file").accept = isWorkspace ? ".csv" : ".jsonl";
  find("sampled").hidden = nSampled === nRows;
  const lists = isWorkspace ? "The other lists, and the neighbours, are drawn from all rows." : "The rest were not judged.";
  find("sampled").textContent = `“All posts” and its scores are a random sample of ${number(nSampled)} of the ${number(nRows)} posts. ${lists} For more, raise --max-rows.`;
}

function clearFilters() {
  for (const id of ["search", "filter-split", "filter-label", "filter-result", "filter-facet"]) find(id).value = "";
  state.selection = null;
  refresh();
}

function connect() {
  const on = (id, type, listener) => find(id).addEventListener(type, listener);
  for (const id of ["search", "in-context", "filter-split", "filter-label", "filter-result", "filter-facet"]) on(id, "input", refresh);
  on("facet", "input", () => {
    fillValues("filter-facet", facets[find("facet").value]);
    refresh();
  });
  on("encoder", "input", () => {
    state.map = content.maps[find("encoder").selectedIndex];
    frameMap();
    showLayers();
  });
  on("colour", "input", () => {
    state.colour = facets[find("colour").value];
    drawMap();
  });
  on("drag", "input", drawMap);
  on("zoom-in", "click", () => zoom(1 / 2));
  on("zoom-out", "click", () => zoom(2));
  on("zoom-reset", "click", () => {
    frameMap();
    drawMap();
  });
  on("clear", "click", clearFilters);
  on("previous", "click", () => turnPage(-1));
  on("next", "click", () => turnPage(1));
  on("save-rows", "click", saveRows);
  on("save-marks", "click", saveMarks);
  on("load-marks", "click", () => find("marks-file").click());
  on("marks-file", "change", async ({ target }) => {
    await loadMarks(target.files[0]);
    target.value = "";
  });
  addEventListener("beforeunload", (event) => state.couldLoseMarks && listUnsaved().length && event.preventDefault());
}

describeContent();
fillViews();
find("encoder").append(...content.maps.map((map) => new Option(map.name, map.name, false, map === state.map)));
fillFacets("colour", () => true);
fillFacets("facet", (facet) => ![derived.split, derived.label, derived.result].includes(facet));
fillValues("filter-facet", facets[find("facet").value]);
for (const name of ["split", "label", "result"]) {
  fillValues(`filter-${name}`, derived[name]);
  find(`filter-${name}`).parentElement.hidden = !facets.includes(derived[name]);
}
restoreMarks();
find("load-marks").hidden = find("save-marks").hidden = document.querySelector("main").hidden = false;
await startMap();
connect();
startHistory();
chooseView("all");
