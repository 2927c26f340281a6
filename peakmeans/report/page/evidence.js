// Why there are this many topics, and where they started.

const PLOT = { height: 250, left: 52, right: 14, top: 30, bottom: 42 };

function linearAxis(title, values, isWhole = false) {
  const [low, high] = [least(values), greatest(values)];
  const span = high - low || Math.abs(high) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = Math.max(power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= 5.01), isWhole ? 1 : 0);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1);
  const ticks = Array.from({ length: count + 1 }, (_, at) => Number(((first + at) * step).toPrecision(10)));
  return { title, ticks, share: (value) => (value / step - first) / count };
}

function logAxis(title, values) {
  const [low, high] = [Math.log(least(values)) - 0.1, Math.log(greatest(values)) + 0.1];
  const share = (value) => (Math.log(value) - low) / (high - low);
  const ticks = [];
  for (const value of values) if (!ticks.length || share(value) - share(ticks.at(-1)) > 0.08) ticks.push(value);
  return { title, ticks, share };
}

const tickText = (value) =>
  value.toLocaleString("en", { notation: Math.abs(value) >= 1e4 ? "compact" : "standard", maximumSignificantDigits: 4 });

// `points` are [x, y, is chosen].
function drawPlot(width, { across, up, points, legend, isCurve }) {
  const { height, left, right, top, bottom } = PLOT;
  const x = (value) => left + across.share(value) * (width - left - right);
  const y = (value) => height - bottom - up.share(value) * (height - top - bottom);
  const placed = (some) => some.map(([a, b]) => [x(a), y(b)]);
  const text = (words, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, words);
  const chosen = points.filter((point) => point[2]);
  const isCrowded = points.length > 200;
  return svg(
    "svg",
    { width, height, role: "img", "aria-label": `${up.title} against ${across.title}; marked: ${legend}` },
    up.ticks.flatMap((tick) => [
      svg("line", { class: "grid", x1: left, x2: width - right, y1: y(tick), y2: y(tick) }),
      text(tickText(tick), { x: left - 7, y: y(tick) + 4, "text-anchor": "end" }),
    ]),
    across.ticks.map((tick) => text(tickText(tick), { x: x(tick), y: height - bottom + 17 })),
    text(across.title, { x: (left + width - right) / 2, y: height - 7 }),
    text(up.title, { x: 0, y: 11, "text-anchor": "start" }),
    text(`● ${legend}`, { class: "legend", x: width - right, y: 11, "text-anchor": "end" }),
    isCurve && svg("polyline", { class: "curve", points: placed(points).join(" ") }),
    dots(placed(points.filter((point) => !point[2])), isCrowded ? 3 : 5, { opacity: isCrowded ? 0.5 : 0.8 }),
    dots(placed(chosen), chosen.length > 40 ? 5 : 8, { class: "dots peaks" }),
  );
}

function verdictOnK() {
  const { choice } = report;
  if (report.edited) return "These topics were edited after fitting. The evidence is in the original run's report.";
  if (report.givenK) return "The number of topics was given with -k. Without -k, the default method weighs it for you.";
  if (!choice) return `The number of topics follows from the settings of ${report.method}.`;
  if (!choice.hasTopics) return "These documents show no distinct topics. Give -k to divide them anyway.";
  const verdict = `Of the ${counted(choice.ks.length, "number")} of topics tried, ${topics.length} was chosen.`;
  if (!choice.runnersUp.length) return verdict;
  return (
    `${verdict} The choice has a clarity of ${choice.clarity.toFixed(2)}, on a scale from 0 (a quite different number ` +
    `does as well) to 1. Runners-up, to try with -k: ${choice.runnersUp.join(", ")}.`
  );
}

function peakPlots({ total, chosen, density, separation, ranks, zeta, isPeak }) {
  const merged = chosen > topics.length ? `, and merged their groups down to ${number(topics.length)}` : "";
  byId("peak-verdict").textContent =
    `The fit started from ${counted(chosen, "density peak")} among ${counted(total, "document")}${merged}.`;
  if (density.length < total) {
    const thinning = `Shown are the peaks and a sample of the rest: ${number(density.length)} of ${number(total)}.`;
    byId("decision").querySelector("figcaption").append(thinning);
  }
  const legend = counted(chosen, "chosen peak");
  return {
    decision: {
      across: linearAxis("density ρ", density),
      up: linearAxis("separation δ", separation),
      points: density.map((value, at) => [value, separation[at], at < chosen]),
      legend,
    },
    zeta: {
      across: linearAxis("rank", ranks, true),
      up: linearAxis("ζ", [0, ...zeta]),
      points: ranks.map((rank, at) => [rank, zeta[at], isPeak[at]]),
      legend,
      isCurve: true,
    },
  };
}

function choicePlot({ ks, scores }) {
  return {
    across: logAxis("number of topics", ks),
    up: linearAxis("merit", scores),
    points: ks.map((k, at) => [k, scores[at], k === topics.length]),
    legend: `chosen: ${topics.length}`,
    isCurve: true,
  };
}

function showEvidence() {
  byId("k-verdict").textContent = verdictOnK();
  const plots = report.peaks?.chosen > 1 ? peakPlots(report.peaks) : {};
  if (report.choice?.ks.length > 1) plots.choice = choicePlot(report.choice);
  // All must be in the grid before any is measured.
  for (const id of Object.keys(plots)) byId(id).hidden = false;
  for (const [id, plot] of Object.entries(plots)) {
    drawToWidth(byId(id).querySelector(".plot"), (width) => drawPlot(width, plot));
  }
}
