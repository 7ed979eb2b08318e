// Searching for whole words, in the report and in the explorer.

// These scripts put no spaces between words, so their letters bound nothing.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const LETTER = String.raw`(?!${UNSPACED})[\p{L}\p{N}]`;
const [FIRST_LETTER, LAST_LETTER] = [new RegExp(`^${LETTER}`, "u"), new RegExp(`${LETTER}$`, "u")];

/** Give a pattern for each word or "quoted phrase". A word that ends in * may go on. */
function parseSearch(query) {
  return [...query.matchAll(/["“]([^"”]*[^"”\s][^"”]*)["”]|\S+/g)].map(([word, phrase]) => {
    const isOpen = !phrase && /.\*$/.test(word);
    const term = phrase?.trim() ?? (isOpen ? word.slice(0, -1) : word);
    const body = term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/['‘’ʼ´]/g, "['‘’ʼ´]").replace(/\s+/g, "\\s+");
    const before = FIRST_LETTER.test(term) ? `(?<!${LETTER})` : "";
    const after = isOpen ? `(?:${LETTER})*` : LAST_LETTER.test(term) ? `(?!${LETTER})` : "";
    return new RegExp(before + body + after, "iu");
  });
}

/** Part a text into strings, and a <mark> for each match. */
function highlight(text, patterns) {
  if (!patterns.length) return [text];
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(new RegExp(patterns.map((pattern) => pattern.source).join("|"), "giu"))) {
    parts.push(text.slice(end, match.index), Object.assign(document.createElement("mark"), { textContent: match[0] }));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}
