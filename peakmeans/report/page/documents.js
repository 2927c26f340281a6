// The documents that the page carries: matching them, and showing one.

const documents = report.documents.map(([row, id, text, topic, score, rival, x, y]) => (
  { row, id, text, topic, score, rival, x, y }
));
const { isSample } = report;

const foldedCharacters = new Map([["-", " "], ...Object.entries(report.simplified)]);

// Case, width, hyphens and Traditional forms are ignored. The length is kept, so a match's place holds in the original.
function folded(text) {
  return text.replace(/[^a-z0-9 ]/gu, (character) => {
    if (!foldedCharacters.has(character)) foldedCharacters.set(character, character.normalize("NFKC").toLowerCase());
    const form = foldedCharacters.get(character);
    return form.length === character.length ? form : character;
  });
}

function highlighted(text, terms) {
  if (!terms.length) return [text];
  const plain = folded(text);
  const isMarked = new Uint8Array(text.length);
  for (const term of terms) {
    for (let at = plain.indexOf(term); at >= 0; at = plain.indexOf(term, at + 1)) isMarked.fill(1, at, at + term.length);
  }
  return [...isMarked.join("").matchAll(/0+|1+/g)].map(({ 0: run, index }) => {
    const piece = text.slice(index, index + run.length);
    return isMarked[index] ? html("mark", {}, piece) : piece;
  });
}

function documentItem(item, { terms = [], withTopic = false, withRival = false } = {}) {
  const isCut = [...item.text].length >= report.previewLength;
  const origin = [
    withTopic && [badge(item.topic), " ", topicTitle(item.topic, 2)],
    item.id && ["id ", ...highlighted(item.id, terms)],
    item.row && highlighted(item.row, terms),
    item.topic >= 0 && `score ${item.score.toFixed(2)}`,
    withRival && item.rival >= 0 && ["also near ", badge(item.rival), " ", topicTitle(item.rival, 2)],
  ];
  return html(
    "li",
    {},
    html("p", { dir: "auto" }, highlighted(item.text, terms), isCut && "…"),
    html("div", { class: "origin" }, origin.filter(Boolean).map((part) => html("span", {}, part))),
  );
}

const documentList = (items, options) =>
  html("ul", { class: "documents" }, items.map((item) => documentItem(item, options)));
