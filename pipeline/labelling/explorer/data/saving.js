// The files that the page saves.

const SPELLINGS = ["NOT_SARCASM", "SARCASM"];
const spellLabel = (label, names = SPELLINGS) => (isBinary ? names[label] : label);
const [FILE, LOAD] = content.isWorkspace ? ["corrections.csv", "Load corrections"] : ["labels.jsonl", "Load labels"];
const [VERSION_KEY, VERSION] = ["deadpan_labels", 1];
// The rule of features/tables.py: a spreadsheet must not take text for a formula.
const FORMULA = /^(?:[\s\x1c-\x1f\x85]*[=+\-@＝＋－＠]|[\t\r])/;
const NUMBER = /^[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?$/;

function writeCsv(lines) {
  const write = (cell) => {
    if (typeof cell !== "string") return cell ?? "";
    const safe = FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell;
    return `"${safe.replaceAll('"', '""')}"`;
  };
  // Without the byte order mark, Excel misreads UTF-8.
  return `\ufeff${lines.map((line) => `${line.map(write).join(",")}\r\n`).join("")}`;
}

function download(name, text) {
  const address = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

function saveRows() {
  const names = content.labelNames ?? SPELLINGS;
  const own = content.facets.filter((facet) => facet.cells);
  const header = ["split", "id", "text", "context", "label", "mark", "verdict", "probability", "doubt",
    ...Object.keys(content.heads).map((name) => `head:${name}`), ...own.map((facet) => `column:${facet.name}`)];
  const lines = state.shown.map((row) => [
    row.split, row.id, row.response, JSON.stringify(row.turns.slice(0, -1)),
    ...[row.label, markOf(row), row.verdict].map((label) => spellLabel(label, names)), row.probability, row.doubt,
    ...Object.values(content.heads).map((column) => (row.verdict === null ? null : column[row.place])), ...own.map((facet) => facet.cells[row.place]),
  ]);
  download("selection.csv", writeCsv([header, ...lines]));
}

function writeCorrections(lines) {
  const cells = lines.map(({ split, id, label, post, text }) => [split, id, spellLabel(label), post, text]);
  return writeCsv([["split", "id", "label", "post", "text"], ...cells]);
}

/** JSON Lines, because the apostrophe that CSV needs before “@you” would be learned from. */
function writeLabels(lines) {
  const spell = (line) => ({ ...line, label: spellLabel(line.label) ?? null, drawn: line.drawn ?? null, [VERSION_KEY]: VERSION });
  return lines.map((line) => `${JSON.stringify(spell(line))}\n`).join("");
}

function describeSaved() {
  const { name, lines } = state.file;
  const naming = content.isWorkspace && !content.origin.marks_file ? " Add “corrections: corrections.csv” under “corpus:” in params.yaml." : "";
  const caution = lines.some((line) => line.split === "test") ? " Test scores will be marked as being on corrected labels." : "";
  const place = name
    ? `Put it in place of ${name}. If that has changed since this page read it, first press “${LOAD}” and save again.`
    : `Move it into ${content.origin.folder}. If there is one already, first press “${LOAD}” and save again.`;
  return `Your browser has saved ${FILE}. ${place}${naming}${caution} Then run these in ${content.origin.folder}:`;
}

function saveMarks() {
  // This takes in another tab's marks.
  changeStore(() => {});
  const lines = listLines();
  download(FILE, (content.isWorkspace ? writeCorrections : writeLabels)(lines));
  changeStore(() => {
    for (const [, kept] of listUnsaved()) kept.against = SPENT;
    keepFile(state.file.name, lines);
  });
  const commands = Object.entries(content.origin.commands).map(([purpose, command]) => make("li", {}, `${purpose}: `, make("code", {}, command)));
  find("saved").replaceChildren(describeSaved(), make("ul", {}, commands));
}
