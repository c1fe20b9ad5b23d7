import { h } from "./dom.js";
import { compact } from "./format.js";

// Drawings are 100 by 100, and stretch to their box.
const canvas = (kind, props, shapes) =>
  h(`svg.${kind}`, { viewBox: "0 0 100 100", preserveAspectRatio: "none", ...props }, shapes);

function area(values, top, tone) {
  const steps = values.length === 1 ? [...values, ...values] : values;
  const points = steps.map(
    (value, step) =>
      `${((100 * step) / (steps.length - 1)).toFixed(2)} ${(100 - (100 * value) / top).toFixed(2)}`,
  );
  const line = `M${points.join("L")}`;
  return (
    values.length > 0 &&
    h("g", { class: tone }, h("path.fill", { d: `${line}V100H0Z` }), h("path.line", { d: line }))
  );
}

export function sparkline(values) {
  return canvas("spark", { "aria-hidden": "true" }, area(values, 1.1 * Math.max(...values) || 1));
}

export function bars(values, colour) {
  const top = Math.max(1, ...values);
  const width = 100 / values.length;
  return canvas(
    "bars",
    { "aria-hidden": "true", "--colour": colour },
    values.map((value, step) => {
      const height = Math.max(2, (100 * value) / top);
      return h("rect", { x: step * width, y: 100 - height, width: 0.75 * width, height });
    }),
  );
}

function minutes(seconds) {
  const [whole, rest] = [Math.floor(seconds / 60), Math.round(seconds % 60)];
  return [whole && `${whole} min`, rest && `${rest} s`].filter(Boolean).join(" ");
}

/** Histories that end now, each `{ values, tone }`, on one scale. */
export function timeChart(series, stepSeconds, description) {
  const peak = Math.max(...series.flatMap(({ values }) => values)) || 1;
  const unit = 10 ** Math.floor(Math.log10(peak));
  const top = unit * [1.2, 1.6, 2, 3, 4, 5, 6, 8, 10, 12].find((size) => size * unit > 1.05 * peak);
  const span = Math.max(1, series[0].values.length - 1) * stepSeconds;
  return h(
    "div.chart",
    h(
      "div.scale",
      [top, top / 2, 0].map((value) => h("span", compact(value))),
    ),
    canvas("plot", { role: "img", "aria-label": description }, [
      h("path.grid", { d: "M0 0H100M0 50H100M0 100H100" }),
      series.map(({ values, tone }) => area(values, top, tone)),
    ]),
    h(
      "div.axis",
      [span, span / 2].map((age) => h("span", `${minutes(age)} ago`)),
      h("span", "now"),
    ),
  );
}
