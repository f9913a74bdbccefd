// Shows an SVG document, with pan and zoom. It is loaded as an image, so it cannot run a script.

import { select } from "d3-selection";
import { zoom, zoomIdentity } from "d3-zoom";
import { getElement } from "./dom";

const ZOOM_FACTOR = 1.4;
const PAN_PIXELS = 60;
const MAX_FIT_SCALE = 1.5;

const container = getElement("viewport");
const image = getElement<HTMLImageElement>("diagram");
const selection = select(container);
const behavior = zoom<HTMLElement, unknown>()
  .scaleExtent([0.01, 20])
  .on("zoom", ({ transform: { x, y, k } }) => {
    image.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
  });

function fitImage(): void {
  const { clientWidth, clientHeight } = container;
  const { naturalWidth, naturalHeight } = image;
  if (!clientWidth || !naturalWidth) return;
  const scale = Math.min(clientWidth / naturalWidth, clientHeight / naturalHeight, MAX_FIT_SCALE);
  const [x, y] = [clientWidth - naturalWidth * scale, clientHeight - naturalHeight * scale];
  behavior.transform(selection, zoomIdentity.translate(x / 2, y / 2).scale(scale));
}

function panImage(x: number, y: number): void {
  const distance = PAN_PIXELS / selection.property("__zoom").k;
  behavior.translateBy(selection, x * distance, y * distance);
}

const zoomIn = () => behavior.scaleBy(selection, ZOOM_FACTOR);
const zoomOut = () => behavior.scaleBy(selection, 1 / ZOOM_FACTOR);
const KEY_ACTIONS: Record<string, (() => void) | undefined> = {
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  "0": fitImage,
  ArrowLeft: () => panImage(1, 0),
  ArrowRight: () => panImage(-1, 0),
  ArrowUp: () => panImage(0, 1),
  ArrowDown: () => panImage(0, -1),
};

selection.call(behavior);
container.onkeydown = (event) => {
  const action = KEY_ACTIONS[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
getElement("zoom-in").onclick = zoomIn;
getElement("zoom-out").onclick = zoomOut;
getElement("zoom-fit").onclick = fitImage;
image.onload = fitImage;
new ResizeObserver(fitImage).observe(container);

/** Hides the viewport if `svg` is undefined. */
export function showImage(svg: string | undefined): void {
  getElement("figure").hidden = !svg;
  if (!svg) return;
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
}
