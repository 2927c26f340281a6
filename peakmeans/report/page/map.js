// The map of the documents. All that it offers the pointer is also in the list of topics and the search.

const mapped = documents.filter((item) => item.topic >= 0);
const REACH = 14;
const SMALLEST_NAMED = 40;
const FEWEST_NAMES = 20;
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

// Opened and larger topics are named first, each by the longest label that fits and covers no other.
function mapLabels(width, { scale, place }) {
  const taken = [];
  const isFree = ({ x, y, half }) =>
    taken.every((box) => Math.abs(box.y - y) > 20 || Math.abs(box.x - x) > box.half + half + 4);
  return [...new Set([...emphasised, ...topics.keys()])].map((topic) => {
    const [middle, y] = place(...topics[topic].island);
    const diameter = 2 * scale * topics[topic].island[2];
    if (diameter < SMALLEST_NAMED && taken.length >= FEWEST_NAMES) return null;
    const room = Math.max(1.15 * diameter, 96);
    const [long, short] = [2, 1].map((words) => `${topic}: ${topicTitle(topic, words)}`);
    const texts = [textWidth(long) < room ? long : shortened(short, room), String(topic)];
    const label = texts
      .map((text) => {
        const half = 0.52 * textWidth(text) + 2;
        return { text, half, y, x: Math.min(Math.max(middle, half), width - half) };
      })
      .find(isFree);
    if (!label) return null;
    taken.push(label);
    return svg("text", { class: isFaded(topic) ? "place faded" : "place", x: label.x, y: y + 4 }, label.text);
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
  if (!report.hasMap) {
    byId("map-card").hidden = true;
    byId("map-hint").textContent =
      "There is no map: the report keeps only the direction of each row, not its values. " +
      "With so few columns, plot them yourself, coloured by the cluster in the assignments.";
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
