// The map of the documents. All that it offers the pointer is also in the list of topics and the search.

const mapped = documents.filter((item) => item.topic >= 0);
const REACH = 14;
let emphasised = [];
let redrawMap = () => {};

function emphasiseOnMap(chosen) {
  emphasised = chosen;
  redrawMap();
}

const isFaded = (topic) => emphasised.length > 0 && !emphasised.includes(topic);

function mapFrame(width) {
  const extent = (axis) => [
    least(topics.map(({ island }) => island[axis] - island[2])),
    greatest(topics.map(({ island }) => island[axis] + island[2])),
  ];
  const [[left, right], [top, bottom]] = [extent(0), extent(1)];
  const height = Math.round(Math.max(260, Math.min(0.95 * width, 520, innerHeight - 290)));
  const scale = Math.min((width - 36) / (right - left), (height - 36) / (bottom - top));
  const place = (x, y) => [width / 2 + scale * (x - (left + right) / 2), height / 2 + scale * (y - (top + bottom) / 2)];
  return { height, scale, place };
}

// Larger and opened topics are named first; a name that would cover another is left out.
function mapLabels(width, { scale, place }) {
  const taken = [];
  return [...new Set([...emphasised, ...topics.keys()])].map((topic) => {
    const [x, y] = place(...topics[topic].island);
    const room = Math.max(2.3 * scale * topics[topic].island[2], 110);
    const titles = [2, 1].map((words) => `${topic} ${topicTitle(topic, words)}`);
    const text = shortened(titles.find((title) => textWidth(title) < room) ?? titles[1], room);
    const half = 0.52 * textWidth(text) + 4;
    const middle = Math.min(Math.max(x, half), width - half);
    if (taken.some((box) => Math.abs(box.y - y) < 24 && Math.abs(box.middle - middle) < box.half + half + 6)) return null;
    taken.push({ middle, y, half });
    return svg("text", { class: isFaded(topic) ? "place faded" : "place", x: middle, y: y + 4 }, text);
  });
}

function drawMap(width) {
  const frame = mapFrame(width);
  const { height, scale, place } = frame;
  const places = mapped.map((item) => place(item.x, item.y));
  const byTopic = topics.map(() => []);
  mapped.forEach((item, at) => byTopic[item.topic].push(places[at]));
  const diameter = Math.min(7, Math.max(2, (0.85 * scale) / Math.sqrt(mapped.length)));
  const islands = topics.map(({ island }, topic) => {
    const [cx, cy] = place(...island);
    const shore = svg("circle", { class: "island", cx, cy, r: 1.06 * scale * island[2] });
    const group = svg("g", { class: isFaded(topic) ? "faded" : "" }, shore, dots(byTopic[topic], diameter, { opacity: 0.8 }));
    return tinted(group, topic);
  });
  const ring = svg("circle", { class: "pointed", r: 0 });

  function pointAt(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const distances = places.map(([x, y]) => Math.hypot(x + box.left - event.clientX, y + box.top - event.clientY));
    const nearest = least(distances);
    if (nearest > REACH) return null;
    const at = distances.indexOf(nearest);
    filled(ring, { cx: places[at][0], cy: places[at][1], r: diameter / 2 + 3 }, []);
    byId("map-reading").replaceChildren(documentList([mapped[at]], { withTopic: true }));
    return mapped[at];
  }

  function onclick(event) {
    const item = pointAt(event);
    // A finger cannot hover, so a tap only reads.
    if (item && event.pointerType !== "touch") openTopic(item.topic);
  }

  const label = `Map of ${counted(mapped.length, "document")} in ${counted(topics.length, "topic")}`;
  const attributes = { width, height, role: "img", "aria-label": label, onpointermove: pointAt, onclick };
  return svg("svg", attributes, islands, mapLabels(width, frame), ring);
}

function showMap() {
  if (!report.hasMap || !mapped.length) {
    byId("map-card").hidden = true;
    byId("map-hint").textContent = mapped.length
      ? "There is no map: the report keeps only the direction of each row, not its values. " +
        "With so few columns, plot them yourself, coloured by the cluster in the assignments."
      : "There is no map, since no document has a topic.";
    return;
  }
  const legend =
    "A sketch, not a measurement: each topic is drawn as an island, larger if it holds more, beside the topics most " +
    "like it. On an island, similar documents lie together, and those that lean to another topic face it.";
  if (isSample) byId("map-hint").textContent = `A sample of ${number(mapped.length)} documents. Point at one to read it.`;
  const reset = () => byId("map-reading").replaceChildren(html("p", { class: "quiet" }, legend));
  reset();
  byId("map-card").addEventListener("pointerleave", (event) => event.pointerType === "mouse" && reset());
  redrawMap = drawToWidth(byId("map-chart"), drawMap);
}
