// Reading a saved file of marks back into the page.

function parseCsv(text) {
  const delimiter = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`, "g");
  const table = [[]];
  for (const [, quoted, plain, end] of text.matchAll(cell)) {
    table.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (end !== delimiter) table.push([]);
  }
  const [header, ...lines] = table.filter((line) => line.some(Boolean));
  return lines.map((line) => Object.fromEntries(header.map((name, n) => [name.trim().toLowerCase(), line[n] ?? ""])));
}

function parseLabel(value) {
  const name = String(value).trim().toLowerCase();
  const label = [["0", "false", "no"], ["1", "true", "yes"]].findIndex((names, n) =>
    [...names, SPELLINGS[n].toLowerCase(), labelNames[n].toLowerCase()].includes(name));
  if (label < 0) throw new Error(`the label “${shorten(name, 40)}” is neither ${SPELLINGS.join(" nor ")}`);
  return label;
}

function parseCorrections(text) {
  const byId = new Map(rows.map((row) => [`${row.split} ${row.id}`, row]));
  return parseCsv(text).map(({ split, id, label, post, text: response }) => {
    if (!["train", "test"].includes(split) || id === undefined) throw new Error("a line lacks its split or its id");
    const row = post ? null : (byId.get(`${split} ${id}`) ?? byId.get(`${split} ${id.replace(/^'/, "")}`));
    return { ...(row ? describeRow(row) : { split, id, post, text: response }), label: parseLabel(label) };
  });
}

function parseLabels(text) {
  return text.split("\n").filter((line) => line.trim()).map((json) => {
    const { [VERSION_KEY]: version = VERSION, context = [], label, ...line } = JSON.parse(json);
    if (version !== VERSION) throw new Error("a newer release saved it");
    if (typeof line.text !== "string" || !Array.isArray(context)) throw new Error("a line lacks its text, or its context is no list");
    // A line may hold only a teacher's grade.
    return { ...line, context, label: (label ?? null) === null ? null : parseLabel(label) };
  });
}

async function loadMarks(file) {
  let lines;
  try {
    lines = (content.isWorkspace ? parseCorrections : parseLabels)(await file.text());
  } catch (error) {
    const expected = content.isWorkspace ? "corrections.csv" : "labels.jsonl";
    find("saved").textContent = `Nothing was loaded from ${file.name}: ${error.message}. Choose a ${expected} that an explorer saved.`;
    return;
  }
  const labelOf = (line) => (state.marks.get(keyOf(line)) ?? given.get(keyOf(line)))?.label ?? null;
  const news = lines.filter((line) => line.label !== null || labelOf(line) === null);
  const nReplaced = news.filter((line) => ![null, line.label].includes(labelOf(line))).length;
  // A post has only one mark, so its grade's line is kept beside it, as with --labels.
  const graded = new Set(content.given.filter((line) => "grade" in line).map(keyOf));
  content.given = content.given.concat(lines.filter((line) => line.label === null && "grade" in line && !graded.has(keyOf(line))));
  changeMarks(news.map((line) => [keyOf(line), line]));
  chooseView(state.view);
  find("saved").prepend(`Loaded ${count(lines.length, "line")} from ${file.name}.${nReplaced ? ` They replace ${count(nReplaced, "different label")}.` : ""} `);
}
