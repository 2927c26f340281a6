// Search the documents and the topics' words. Matching is by substring, so Chinese needs no segmenter.

const FIRST_RESULTS = 5;
const MORE_RESULTS = 25;
const MOST_TOPIC_CHIPS = 12;
let resultLimit = FIRST_RESULTS;

function queryTerms() {
  const pieces = byId("query").value.matchAll(/["“]([^"“”]+)["”]?|[^\s"“”]+/g);
  return [...pieces].map(([word, phrase]) => folded(phrase ?? word));
}

const holdsAll = (text, terms) => terms.every((term) => text.includes(term));
const matches = (item, terms) => holdsAll((item.folded ??= folded(`${item.text}\n${item.id}\n${item.row}`)), terms);

function matchingTopicChips(found, terms) {
  const counts = topics.map(() => 0);
  for (const { topic } of found) if (topic >= 0) counts[topic] += 1;
  const isNamed = topics.map(({ name, keywords, phrases }) =>
    holdsAll(folded([name, ...keywords, ...phrases].join("\n")), terms),
  );
  const chip = (topic) => {
    const onclick = () => {
      if (counts[topic]) return searchFor(byId("query").value, topic);
      openTopic(topic);
      topicRows.get(topic).scrollIntoView();
    };
    const reason = html("span", { class: "quiet" }, counts[topic] ? ` ${number(counts[topic])}` : " by its words");
    return button(onclick, badge(topic), ` ${topicTitle(topic, 2)}`, reason);
  };
  return [...topics.keys()]
    .filter((topic) => counts[topic] || isNamed[topic])
    .sort((a, b) => isNamed[b] - isNamed[a] || counts[b] - counts[a])
    .slice(0, MOST_TOPIC_CHIPS)
    .map(chip);
}

function showResults(limit) {
  resultLimit = limit;
  const terms = queryTerms();
  const chosen = byId("search-topic").value;
  const anywhere = terms.length ? documents.filter((item) => matches(item, terms)) : documents;
  const found = chosen ? anywhere.filter((item) => item.topic === Number(chosen)) : anywhere;
  const elsewhere = terms.length && anywhere.length - found.length;
  byId("search-count").textContent =
    `${counted(found.length, "document")}${isSample ? " in the sample" : ""}` +
    (elsewhere ? `, and ${number(elsewhere)} in other topics` : "");
  byId("search-topics").replaceChildren(...(terms.length ? matchingTopicChips(anywhere, terms) : []));
  byId("results").replaceChildren(...found.slice(0, limit).map((item) => documentItem(item, { terms, withTopic: true })));
  byId("more-results").hidden = found.length <= limit;
}

function searchFor(query, topic) {
  byId("query").value = query;
  byId("search-topic").value = topic;
  showResults(2 * FIRST_RESULTS);
  byId("search").scrollIntoView();
  byId("search-topic").focus({ preventScroll: true });
}

function showSearch() {
  const scope = isSample ? `a sample of ${number(documents.length)} documents` : "every distinct document";
  byId("search-scope").textContent = report.hasText
    ? `Searches the first ${report.previewLength} characters of ${scope}. Put a phrase in quotes.`
    : `Searches the rows and ids of ${scope}. This report holds no document text.`;
  const numbers = [...topics.keys(), ...(documents.some((item) => item.topic < 0) ? [-1] : [])];
  byId("search-topic").append(html("option", { value: "" }, "All topics"), ...numbers.map(topicOption));
  for (const id of ["query", "search-topic"]) byId(id).addEventListener("input", () => showResults(2 * FIRST_RESULTS));
  byId("more-results").addEventListener("click", () => showResults(resultLimit + MORE_RESULTS));
  showResults(FIRST_RESULTS);
}
