// The files that the page saves.

const SPELLINGS = ["NOT_SARCASM", "SARCASM"];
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
  const own = content.facets.filter((facet) => facet.cells);
  const header = ["split", "id", "text", "context", "label", "mark", "verdict", "probability", "doubt",
    ...Object.keys(content.heads).map((name) => `head:${name}`), ...own.map((facet) => `column:${facet.name}`)];
  const lines = state.shown.map((row) => [
    row.split, row.id, row.response, JSON.stringify(row.turns.slice(0, -1)),
    SPELLINGS[row.label], SPELLINGS[markOf(row)], SPELLINGS[row.verdict], row.probability, row.doubt,
    ...Object.values(content.heads).map((column) => (row.verdict === null ? null : column[row.place])), ...own.map((facet) => facet.cells[row.place]),
  ]);
  download("selection.csv", writeCsv([header, ...lines]));
}

function saveCorrections() {
  const lines = listLines().map(({ split, id, label, post, text }) => [split, id, SPELLINGS[label], post, text]);
  download("corrections.csv", writeCsv([["split", "id", "label", "post", "text"], ...lines]));
  const place = content.origin.marks_file
    ? `Put it in place of ${content.origin.marks_file}, whose lines it includes, and go to the workspace.`
    : "Move it into the workspace, and add “corrections: corrections.csv” under “corpus:” in params.yaml.";
  const caution = lines.some(([split]) => split === "test") ? " Test scores will be marked as being on corrected labels." : "";
  return `Your browser has saved corrections.csv. ${place}${caution}`;
}

/** JSON Lines, because the apostrophe that CSV needs before “@you” would be learned from. */
function saveLabels() {
  const lines = listLines().map((line) => ({ ...line, label: SPELLINGS[line.label] ?? null, drawn: line.drawn ?? null, [VERSION_KEY]: VERSION }));
  download("labels.jsonl", lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  const { marks_file: file, folder } = content.origin;
  return `Your browser has saved labels.jsonl. ${file ? `Put it in place of ${file}, whose lines it includes, and go to` : "Move it into"} ${folder}.`;
}

function saveMarks() {
  // Another tab may have added marks.
  if (!state.couldLoseMarks) applyChanges(readStore());
  showMarks();
  const commands = Object.entries(content.origin.commands).map(([purpose, command]) => make("li", {}, `${purpose}: `, make("code", {}, command)));
  find("saved").replaceChildren(content.isWorkspace ? saveCorrections() : saveLabels(), " Then run these there:", make("ul", {}, commands));
}
