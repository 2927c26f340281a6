// The run's content, and ways to build the page from it. Strings only ever become text nodes or attribute values.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("content").textContent);
const topics = report.topics;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (onclick, ...children) => html("button", { type: "button", onclick }, ...children);

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);

const titleWords = (topic) => topics[topic]?.title.split(" · ") ?? [];

function topicTitle(topic, words = Infinity) {
  if (topic < 0) return "No topic";
  const shortTitle = titleWords(topic).slice(0, words).join(" · ");
  return topics[topic].name || shortTitle || `Cluster ${topic}`;
}

const FIRST_HUES = [255, 55, 150, 10, 305, 200, 100, 340];
const GOLDEN_ANGLE = 137.5;

function tinted(node, topic) {
  node.classList.add("tinted");
  node.style.setProperty("--hue", FIRST_HUES[topic] ?? (topic * GOLDEN_ANGLE) % 360);
  node.style.setProperty("--chroma", topic < 0 ? 0 : 0.14);
  return node;
}

const badge = (topic) => tinted(html("span", { class: "badge" }, String(topic)), topic);
const topicOption = (topic) => html("option", { value: topic }, `${topic}: ${topicTitle(topic)}`);

// One path draws thousands of dots far faster than as many circles.
function dots(points, diameter, attributes = {}) {
  const d = points.map(([x, y]) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`).join("");
  return svg("path", { class: "dots", d, "stroke-width": diameter, ...attributes });
}

// Charts are drawn at their true size, so that their text stays readable on a phone.
function drawToWidth(container, draw) {
  let width = 0;
  const redraw = () => {
    width = container.clientWidth;
    if (width) container.replaceChildren(draw(width));
  };
  addEventListener("resize", () => container.clientWidth !== width && redraw());
  redraw();
  return redraw;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `13px ${getComputedStyle(document.body).fontFamily}`;
const textWidth = (text) => ruler.measureText(text).width;

function shortened(text, width) {
  if (textWidth(text) <= width) return text;
  const characters = [...text].slice(0, 80);
  while (characters.length > 1 && textWidth(`${characters.join("")}…`) > width) characters.pop();
  return `${characters.join("").replace(/[ ·]+$/, "")}…`;
}
