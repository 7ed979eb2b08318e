// Reading a saved file of marks back into the page.

function parseCsv(text) {
  const delimiter = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`, "g");
  const table = [[]];
  for (const [, quoted, plain, end] of text.matchAll(cell)) {
    table.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (end !== delimiter) table.push([]);
  }
  const [header = [], ...lines] = table.filter((line) => line.some(Boolean));
  if (!header.some((name) => name.trim().toLowerCase() === "label")) throw new Error("it has no column “label”");
  return lines.map((line) => Object.fromEntries(header.map((name, n) => [name.trim().toLowerCase(), line[n] ?? ""])));
}

function parseLabel(value) {
  if (!isBinary) return isMultilabel ? JSON.stringify(JSON.parse(value).sort()) : String(value).replace(/^'(?=[=+\-@])/, "");
  const name = String(value).trim().toLowerCase();
  const label = [["0", "false", "no"], ["1", "true", "yes"]].findIndex((names, n) =>
    [...names, SPELLINGS[n].toLowerCase(), labelNames[n].toLowerCase()].includes(name));
  if (label < 0) throw new Error(`the label “${shorten(name, 40)}” is neither ${SPELLINGS.join(" nor ")}`);
  return label;
}

function refuseVerdicts(line) {
  if ("probability" in line) throw new Error("it is a table of verdicts");
  return line;
}

function parseCorrections(text) {
  const byId = new Map(rows.map((row) => [`${row.split} ${row.id}`, row]));
  return parseCsv(text).map(refuseVerdicts).map(({ split, id, label, post, text: response }) => {
    if (!["train", "test"].includes(split) || id === undefined) throw new Error("a line lacks its split or its id");
    const row = post ? null : (byId.get(`${split} ${id}`) ?? byId.get(`${split} ${id.replace(/^'/, "")}`));
    return { ...(row ? describeRow(row) : { split, id, post, text: response }), label: parseLabel(label) };
  });
}

function parseLabels(text) {
  return text.split("\n").filter((line) => line.trim()).map((json) => {
    const { [VERSION_KEY]: version = VERSION, context = [], label, ...line } = refuseVerdicts(JSON.parse(json));
    if (version !== VERSION) throw new Error("a newer release saved it");
    if (typeof line.text !== "string" || !Array.isArray(context)) throw new Error("a line lacks its text, or its context is no list");
    if ((label ?? null) === null && !("grade" in line)) throw new Error("a line has neither a label nor a grade");
    return { ...line, context, label: (label ?? null) === null ? null : parseLabel(label) };
  });
}

/** The loaded file takes the place of the one that the page had. */
async function loadMarks(file) {
  let lines;
  try {
    lines = (content.isWorkspace ? parseCorrections : parseLabels)(await file.text());
  } catch (error) {
    const cause = error instanceof SyntaxError ? "it is not in JSON Lines" : error.message;
    find("saved").textContent = `Nothing was loaded from ${file.name}: ${cause}. Choose a ${FILE} that an explorer saved.`;
    return;
  }
  const before = state.file.labels;
  changeStore(() => {
    keepFile(file.name, lines);
    dropFiledMarks();
  });
  chooseView(state.view);
  const nChanged = [...before].filter(([key, { label }]) => label !== labelIn(state.file.labels, key)).length;
  find("saved").prepend(`Loaded ${count(lines.length, "line")} from ${file.name}.${nChanged ? ` It lacks or changes ${count(nChanged, "label")} that the page had.` : ""} `);
}
