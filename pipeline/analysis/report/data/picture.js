// Saving a chart as a PNG file. A picture of an SVG sees no style sheet, so it gets each style.

const STYLES = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size", "font-weight"];
const SCALE = 4;

async function savePicture(chart, name) {
  const copy = chart.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  chart.querySelectorAll("*").forEach((element, n) => {
    const computed = getComputedStyle(element);
    for (const style of STYLES) copies[n].style.setProperty(style, computed.getPropertyValue(style));
  });
  const canvas = document.createElement("canvas");
  for (const side of ["width", "height"]) copy.setAttribute(side, canvas[side] = SCALE * chart.viewBox.baseVal[side]);
  copy.style.background = getComputedStyle(document.body).backgroundColor;
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
  await image.decode();
  canvas.getContext("2d").drawImage(image, 0, 0);
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: name }).click();
}

for (const button of document.querySelectorAll("figure button")) {
  button.addEventListener("click", () => savePicture(button.closest("figure").querySelector("svg"), button.value));
}
