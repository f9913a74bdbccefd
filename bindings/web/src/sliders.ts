// A slider and a text field for each parameter. The values are exact fractions.

import { createElement, getElement } from "./dom";
import type { Param } from "./protocol";

const STEP_COUNT = 100n;
/** The length of the slider's range if the parameter's interval is unbounded. */
const UNBOUNDED_LENGTH = 10n;

type Fraction = [numerator: bigint, denominator: bigint];

function parseFraction(text: string): Fraction {
  const [numerator, denominator = "1"] = text.split("/");
  return [BigInt(numerator), BigInt(denominator)];
}

function formatFraction([numerator, denominator]: Fraction): string {
  let [divisor, remainder] = [denominator, numerator < 0n ? -numerator : numerator];
  while (remainder) [divisor, remainder] = [remainder, divisor % remainder];
  return `${numerator / divisor}${denominator === divisor ? "" : `/${denominator / divisor}`}`;
}

function computeEndpoints({ low, high }: Param): [Fraction, Fraction] {
  const addInteger = ([n, d]: Fraction, integer: bigint): Fraction => [n + integer * d, d];
  const end: Fraction = high ? parseFraction(high.value) : [UNBOUNDED_LENGTH / 2n, 1n];
  const start = low ? parseFraction(low.value) : addInteger(end, -UNBOUNDED_LENGTH);
  return [start, high ? end : addInteger(start, UNBOUNDED_LENGTH)];
}

function computeValue(param: Param, stepIndex: bigint): Fraction {
  const [[a, b], [c, d]] = computeEndpoints(param);
  return [a * d * (STEP_COUNT - stepIndex) + c * b * stepIndex, b * d * STEP_COUNT];
}

/** Approximates the slider position of `text`. It is NaN unless `text` is a numeric literal. */
function estimateStepIndex(param: Param, text: string): number {
  const [start, end] = computeEndpoints(param).map(([n, d]) => Number(n) / Number(d));
  const [numerator, denominator = 1] = text.split("/").map(Number.parseFloat);
  return ((numerator / denominator - start) / (end - start)) * Number(STEP_COUNT);
}

function formatInterval({ low, high }: Param): string {
  const start = `${low?.isOpen === false ? "[" : "("}${low?.value ?? "-∞"}`;
  return `${start}, ${high?.value ?? "∞"}${high?.isOpen === false ? "]" : ")"}`;
}

/** An empty `value` makes the parameter symbolic. */
type OnChange = (name: string, value: string) => void;

function createRow(param: Param, initialValue: string, onChange: OnChange): HTMLElement {
  const { name, low, high } = param;
  const slider = createElement("input", { type: "range", ariaLabel: `${name} slider` });
  slider.min = low?.isOpen ? "1" : "0";
  slider.max = String(high?.isOpen ? STEP_COUNT - 1n : STEP_COUNT);
  const field = createElement("input", { ariaLabel: `${name} value`, value: initialValue });
  field.placeholder = `all of ${formatInterval(param)}`;
  const reset = createElement("button", { ariaLabel: `Reset ${name}` }, "Reset");
  const row = createElement("div", {}, createElement("code", {}, name), slider, field, reset);
  const renderValue = () => {
    const value = field.value.trim();
    row.classList.toggle("symbolic", !value);
    slider.ariaValueText = value || field.placeholder;
    // A range input replaces an invalid value by its midpoint.
    slider.value = String(Math.round(estimateStepIndex(param, value)));
    return value;
  };
  const setValue = (text: string) => {
    field.value = text;
    onChange(name, renderValue());
  };
  slider.oninput = () => setValue(formatFraction(computeValue(param, BigInt(slider.value))));
  field.oninput = () => onChange(name, renderValue());
  reset.onclick = () => setValue("");
  renderValue();
  return row;
}

/** A setting that names no parameter also gets a row, so that it can be reset. */
export function renderSliders(
  params: Param[],
  settings: Record<string, string>,
  onChange: OnChange,
): void {
  const values = new Map(Object.entries(settings));
  const undeclared = [...values.keys()]
    .filter((name) => !params.some((param) => param.name === name))
    .map((name) => ({ name, low: null, high: null }));
  const rows = [...params, ...undeclared].map((param) =>
    createRow(param, values.get(param.name) ?? "", onChange),
  );
  getElement("params").replaceChildren(...rows);
}
