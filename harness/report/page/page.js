const data = JSON.parse(document.getElementById("data").textContent);
const METRICS = ["gpu", "transfer", "wall"];

/** Where a case lies in its band. Every limit is drawn at one place, so that rows compare at a glance. */
function gauge(item) {
  if (!item.lead) return html("span", {});
  const [lower, baseline, limit, now] = item.lead;
  const place = (time) => Math.min(97, Math.max(3, 40 + (20 * (time - baseline)) / Math.max(limit - baseline, 1e-9)));
  return html("span", { class: `gauge ${item.verdict}` },
    html("i", { style: `left:${place(lower)}%;width:${60 - place(lower)}%` }),
    html("i", { class: "centre", style: "left:40%" }),
    html("b", { style: `left:${place(now)}%` }));
}

const section = (title, content, wide) => html("section", wide ? { class: "wide" } : {}, html("h2", {}, title), content);

const table = (heads, rows) =>
  html("table", {}, html("tr", {}, heads.map((head) => html("th", {}, head))), rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell)))));

function kernelTable(pairs) {
  const hasBaseline = pairs.some((pair) => pair.before);
  const facts = ["launches", "registers", "local_bytes", "shared_bytes", "grid", "block"];
  const show = (kernel, fact) => [kernel?.[fact] ?? []].flat().join("x");
  const rows = pairs.map((pair) => [
    pair.name,
    pair.before ? formatTime(pair.before.time_us) : hasBaseline ? "appeared" : "",
    pair.now ? formatTime(pair.now.time_us) : "vanished",
    ...facts.map((fact) => {
      const [was, is] = [show(pair.before, fact), show(pair.now, fact)];
      return was && is && was !== is ? html("span", { class: "regressed" }, `${was} → ${is}`) : is || was;
    }),
  ]);
  return table(["kernel", "before", "now", ...facts.map((fact) => fact.replace("_", " "))], rows);
}

function machineTable(item) {
  const canaries = Object.keys(item.processes[0].canaries_us ?? {});
  const time = (value) => (value === undefined ? "" : formatTime(value));
  const clock = (source) => (source.sm_mhz ? `${Math.round(source.sm_mhz)} MHz` : "");
  const rows = item.processes.map((process, i) => [
    `process ${i + 1}`, clock(process), time(process.longest_pause_us),
    ...canaries.map((name) => time(process.canaries_us?.[name])),
    process.disturbance ? html("span", { class: "inconclusive" }, process.disturbance) : "none",
  ]);
  if (item.reference) {
    const known = item.reference.canaries_us ?? {};
    rows.unshift(["baseline", clock(item.reference), "", ...canaries.map((name) => time(known[name] && median(known[name]))), ""]);
  }
  return table(["", "SM clock", "longest pause", ...canaries.map((name) => `${name} canary`), "disturbance"], rows);
}

function detail(item) {
  const parts = [html("pre", { class: "wide" }, item.text + [item.device, item.cells[5]].filter((line) => line && !item.text.includes(line)).map((line) => `  ${line}\n`).join(""))];
  const has = (metric) => item.processes.some((process) => process[`${metric}_us`]);
  const main = METRICS.find(has);
  if (!main) return html("div", { class: "detail" }, parts);

  const metric = item.metric && has(item.metric) ? item.metric : main;
  const timesOf = (process, which) => process[`${which}_us`] ?? [];
  const series = item.processes.flatMap((process) => [
    { name: "warm-up (wall)", kind: "warm", values: process.warmup_us ?? [] },
    { name: "wall", kind: main === "wall" ? "now" : "old", values: timesOf(process, "wall") },
    ...(main === "wall" ? [] : [{ name: main, kind: "now", values: timesOf(process, main) }]),
  ]);
  const medians = item.processes.filter((process) => timesOf(process, metric).length)
    .map((process) => ({ time: median(timesOf(process, metric)), disturbed: process.disturbance }));
  parts.push(
    section("Every sample in order, process after process", samplesChart(series)),
    section(`Samples of ${metric}`, histogram(item.processes.flatMap((process) => timesOf(process, metric)))),
    section(`Median ${metric} of each process`, processesChart(medians, item.reference?.[`${metric}_us`] ?? [], metric === item.metric && item.band)),
    section("The baseline in git", item.history ? historyChart(item.history) : html("p", {}, "No committed version.")),
    "kernels" in item && section("Kernels in one call", kernelTable(item.kernels), true),
    section("Clock and disturbance", machineTable(item), true));
  return html("div", { class: "detail" }, parts);
}

function row(item) {
  const [name, time, baseline, change, limit, , verdict] = item.cells;
  const cells = [name, time, baseline, change, limit].map((cell) => html("span", {}, cell));
  const node = html("details", {}, html("summary", { class: "row" }, html("span", { class: item.verdict }, verdict), cells, gauge(item)));
  const draw = () => node.open && node.children.length === 1 && node.append(detail(item));
  node.addEventListener("toggle", draw);
  return { item, node, name: name.toLowerCase(), open: () => { node.open = true; draw(); } };
}

const byId = (id) => document.getElementById(id);
const rows = data.cases.map(row);

function applyFilter() {
  const words = byId("search").value.toLowerCase();
  const only = byId("only").value;
  for (const each of rows) each.node.hidden = !each.name.includes(words) || (only !== "" && each.item.verdict !== only);
  byId("shown").textContent = `${rows.filter((each) => !each.node.hidden).length} of ${rows.length} shown. Select a case for its samples.`;
}

fill(byId("verdict"), { class: data.verdict }, [data.verdict]);
fill(byId("summary"), {}, [...data.summary, data.commit && `Commit ${data.commit}.`].map((line) => html("p", {}, line)));
fill(byId("only"), {}, [...new Set(data.cases.map((item) => item.verdict))].map((verdict) => html("option", {}, verdict)));
fill(byId("cases"), {}, rows.map((each) => each.node));
byId("search").addEventListener("input", applyFilter);
byId("only").addEventListener("change", applyFilter);
applyFilter();
// The worst case is why the reader came. With #all in the address, every case is open, as for printing.
(location.hash === "#all" ? rows : rows.slice(0, 1).filter((each) => each.item.verdict !== "pass")).forEach((each) => each.open());
