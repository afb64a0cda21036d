"use strict";

// Everything is built from nodes and text, never from markup, so a name cannot become an element.
function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function formatTime(us, digits = 3) {
  const [scale, unit] = us >= 1e6 ? [1e6, "s"] : us >= 1e3 ? [1e3, "ms"] : us >= 0.1 || us === 0 ? [1, "us"] : [1e-3, "ns"];
  return `${Number((us / scale).toPrecision(digits))} ${unit}`;
}

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** A little more than the range of the values. */
function rangeOf(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const margin = Math.max((high - low) * 0.08, high * 0.002, 1e-9);
  return [Math.max(low - margin, low * 0.8), high + margin];
}

const WIDTH = 560;
const LEFT = 64;
const RIGHT = WIDTH - 28;
const scaleOf = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
const frame = (height, label, ...children) =>
  svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": label }, ...children);
const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
const dot = (cx, cy, r, kind, title) => svg("circle", { cx, cy, r, class: kind }, svg("title", {}, title));
const ticksOf = ([low, high]) => [low, (low + high) / 2, high];

function timeAxisBelow(range, x, y) {
  return [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y, y2: y, class: "axis" }),
    ...ticksOf(range).map((time) => label(x(time), y + 14, "middle", formatTime(time, 4))),
  ];
}

function timeAxisLeft(times, y) {
  return times.flatMap((time) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(time), y2: y(time), class: "axis" }),
    label(LEFT - 6, y(time) + 4, "end", formatTime(time, 4)),
  ]);
}

/** Each series is {name, kind, values}. The scale is logarithmic: a first call can take 1,000 times as long. */
function samplesChart(series) {
  const all = series.flatMap((each) => each.values).filter((value) => value > 0);
  const logs = rangeOf(all).map(Math.log);
  const toY = scaleOf(logs, 130, 8);
  const y = (time) => toY(Math.log(time));
  const x = scaleOf([0, all.length + 1], LEFT, RIGHT);
  let count = 0;
  const marks = series.map(({ name, kind, values }) => {
    // One path a series, so that thousands of samples stay quick.
    const d = values.filter((value) => value > 0).map((value) => `M${x(++count).toFixed(1)} ${y(value).toFixed(1)}m-1.5 -1.5h3v3h-3z`);
    return svg("path", { d: d.join(""), class: kind }, svg("title", {}, name));
  });
  const kinds = [...new Map(series.filter((each) => each.values.length).map((each) => [each.kind, each.name]))];
  const legend = kinds.flatMap(([kind, name], i) => [dot(LEFT + 4 + i * 150, 146, 3, kind, name), label(LEFT + 12 + i * 150, 150, "start", name)]);
  return frame(156, "Every sample in order", timeAxisLeft(ticksOf(logs).map(Math.exp), y), marks, legend);
}

function histogram(values) {
  const bins = 40;
  const range = rangeOf(values);
  const counts = new Array(bins).fill(0);
  const bin = scaleOf(range, 0, bins);
  for (const value of values) counts[Math.min(bins - 1, Math.floor(bin(value)))] += 1;
  const most = Math.max(...counts);
  const step = (RIGHT - LEFT) / bins;
  const bars = counts.map((count, i) =>
    svg("rect", { x: LEFT + i * step, width: step - 1, y: 134 - (count / most) * 124, height: (count / most) * 124, class: "now" },
      svg("title", {}, `${count} samples`)));
  return frame(156, "Histogram of the samples", bars, label(LEFT - 6, 18, "end", String(most)), timeAxisBelow(range, scaleOf(range, LEFT, RIGHT), 134));
}

/** `now` is a list of {time, disturbed}; `band` is [lower, baseline, limit], if there is one. */
function processesChart(now, before, band) {
  const range = rangeOf([...now.map((each) => each.time), ...before, ...(band ? [Math.max(band[0], 0), band[2]] : [])]);
  const x = scaleOf(range, LEFT, RIGHT);
  const lower = band && x(Math.max(band[0], 0));
  return frame(96, "This run's processes beside the baseline's",
    band ? [
      svg("rect", { x: lower, width: Math.max(x(band[2]) - lower, 0), y: 14, height: 60, class: "band" }),
      svg("line", { x1: x(band[2]), x2: x(band[2]), y1: 14, y2: 74, class: "limit" }),
      label(x(band[2]), 10, "middle", "limit"),
    ] : [],
    label(LEFT - 6, 34, "end", "baseline"), before.map((time) => dot(x(time), 30, 4, "old", formatTime(time, 4))),
    label(LEFT - 6, 62, "end", "this run"), now.map((each) => dot(x(each.time), 58, 4, each.disturbed ? "warm" : "now", formatTime(each.time, 4))),
    timeAxisBelow(range, x, 74));
}

function historyChart(history) {
  const range = rangeOf(history.map((each) => each.time_us));
  const y = scaleOf(range, 74, 8);
  const x = scaleOf([-0.5, history.length - 0.5], LEFT, RIGHT);
  const name = (each) => `${each.date} ${each.commit}`;
  return frame(96, "The baseline's history", timeAxisLeft(ticksOf(range), y),
    svg("polyline", { points: history.map((each, i) => `${x(i)},${y(each.time_us)}`).join(" "), class: "trend" }),
    history.map((each, i) => dot(x(i), y(each.time_us), 4, "old", `${formatTime(each.time_us, 4)}, ${name(each)}: ${each.subject}`)),
    label(LEFT, 90, "start", name(history[0])), history.length > 1 && label(RIGHT, 90, "end", name(history.at(-1))));
}
