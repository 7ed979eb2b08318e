const box = document.getElementById("search");
const count = document.getElementById("found");
const mistakes = [...document.querySelectorAll(".mistake")].map((element) => ({
  element,
  parts: [...element.querySelectorAll(".searched")].map((part) => [part, part.textContent]),
}));

box.addEventListener("input", () => {
  const patterns = parseSearch(box.value);
  for (const { element, parts } of mistakes) {
    element.hidden = !patterns.every((pattern) => parts.some(([, text]) => pattern.test(text)));
    if (!element.hidden) for (const [part, text] of parts) part.replaceChildren(...highlight(text, patterns));
  }
  count.textContent = mistakes.filter(({ element }) => !element.hidden).length;
});
