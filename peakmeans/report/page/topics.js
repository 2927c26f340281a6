// The list of topics. A topic's inside is built when it is first opened.

const FIRST_TOPICS = 15;
const topicRows = new Map();

function wordChips(heading, words, topic) {
  const chips = words.map((word) => button(() => searchFor(word.includes(" ") ? `"${word}"` : word, topic), word));
  return words.length ? [html("h3", {}, heading), html("div", { class: "chips" }, chips)] : [];
}

function examples(heading, explanation, positions, options) {
  const title = html("h3", {}, heading, " ", html("span", { class: "quiet" }, explanation));
  return positions.length ? [title, documentList(positions.map((at) => documents[at]), options)] : [];
}

function subtopicList(subtopics) {
  const item = ({ subtopic, size, title, example }) =>
    html(
      "li",
      {},
      html("strong", {}, title || `Subtopic ${subtopic}`),
      html("span", { class: "quiet" }, ` ${counted(size, "document")}, subtopic ${subtopic}`),
      example && html("p", { class: "quiet" }, example),
    );
  return subtopics.length > 1 ? [html("h3", {}, "Subtopics"), html("ul", { class: "subtopics" }, subtopics.map(item))] : [];
}

function topicInside(topic) {
  const { keywords, phrases, typical, doubtful, cohesion, isRepeated, subtopics } = topics[topic];
  const note = isRepeated
    ? "These are copies of a much-repeated message. They stand apart, so as not to swell another topic."
    : `Cohesion ${cohesion.toFixed(2)}: the mean cosine with the topic's centre, at most 1.`;
  return [
    html("p", { class: "quiet" }, note),
    ...(report.hasText ? [...wordChips("Keywords", keywords, topic), ...wordChips("Phrases", phrases, topic)] : []),
    ...subtopicList(subtopics),
    ...examples("Typical", report.isNumeric ? "nearest to the mean direction" : "nearest to the centre", typical),
    ...examples("Doubtful", "the lowest scores", doubtful, { withRival: true }),
    button(() => searchFor("", topic), "Browse its documents"),
    button(() => startNaming(topic), "Name it"),
  ];
}

function unassignedInside() {
  const { withoutTerms, copies, unassigned } = report.counts;
  const outliers = unassigned - withoutTerms - copies;
  const reason = report.isNumeric ? "all zeros" : "empty, or sharing no word with the others";
  return [
    withoutTerms > 0 && html("p", {}, `${counted(withoutTerms, "document")}: ${reason}.`),
    copies > 0 && html("p", {}, `${counted(copies, "document")}: copies of much-repeated messages, which stand apart.`),
    outliers > 0 && html("p", {}, `${counted(outliers, "outlier")}, fitting no topic.`),
    html("p", { class: "quiet" }, "They keep their rows in the assignments, with cluster -1."),
    documents.some((item) => item.topic < 0) && button(() => searchFor("", -1), copies ? "Browse them" : "Browse the outliers"),
  ];
}

function topicRow(topic, size, largest) {
  const { name, isRepeated, keywords = [], phrases = [] } = topics[topic] ?? {};
  const untold = keywords.filter((word) => name || !titleWords(topic).includes(word));
  const words = isRepeated ? "a much-repeated message" : [...untold, ...phrases.slice(0, 3)].join(", ");
  const bar = tinted(html("span", { class: "bar" }), topic);
  bar.style.width = `${(100 * size) / largest}%`;
  const share = html("span", { class: "quiet" }, percent(size / report.counts.documents));
  const summary = html(
    "summary",
    {},
    badge(topic),
    html("strong", {}, topicTitle(topic)),
    html("span", { class: "size" }, `${number(size)} `, share),
    words && html("span", { class: "words quiet" }, words),
    bar,
  );
  const row = html("details", { id: `topic-${topic}` }, summary);
  row.addEventListener("toggle", () => {
    if (row.open && row.children.length === 1) {
      row.append(html("div", { class: "inside" }, topic < 0 ? unassignedInside() : topicInside(topic)));
    }
    emphasiseOnMap([...topicRows.keys()].filter((other) => other >= 0 && topicRows.get(other).open));
  });
  topicRows.set(topic, row);
  return row;
}

function listAllTopics() {
  for (const row of topicRows.values()) row.hidden = false;
  byId("all-topics").hidden = true;
}

function openTopic(topic) {
  const row = topicRows.get(topic);
  for (const other of topicRows.values()) other.open = other === row;
  row.hidden = false;
  row.firstChild.focus({ preventScroll: true });
  // On a narrow screen the map lies below the list, and scrolling would take it away.
  if (getComputedStyle(byId("map")).position === "sticky") row.scrollIntoView({ block: "nearest" });
}

function showTopics() {
  const { unassigned } = report.counts;
  const largest = greatest([unassigned, ...topics.map(({ size }) => size)]);
  const rows = topics.map(({ size }, topic) => topicRow(topic, size, largest));
  byId("topic-list").append(...rows, ...(unassigned ? [topicRow(-1, unassigned, largest)] : []));
  if (topics.length === 1) rows[0].open = true;
  if (topics.length <= 2 * FIRST_TOPICS) return;
  for (const row of rows.slice(FIRST_TOPICS)) row.hidden = true;
  byId("all-topics").hidden = false;
  byId("all-topics").textContent = `Show all ${number(topics.length)} topics`;
  byId("all-topics").addEventListener("click", () => {
    listAllTopics();
    rows[FIRST_TOPICS].firstChild.focus();
  });
  addEventListener("beforeprint", listAllTopics);
}
