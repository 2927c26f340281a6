// The heading, and the order in which the sections are filled.

function showHeading() {
  const { documents: total, distinct, withoutTerms } = report.counts;
  const names = report.inputs.map((path) => (path === "-" ? "standard input" : path));
  const source = names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
  const headline = `${counted(topics.length, "topic")} in ${counted(total, "document")}`;
  document.title = source ? `${headline}: ${source}` : headline;
  byId("source").textContent = source;
  byId("headline").textContent = headline;
  byId("facts").textContent = [
    distinct + withoutTerms < total && `${counted(distinct, "distinct document")} and their repeats.`,
    isSample &&
      "Sizes and keywords come from all documents. " +
        `The examples, phrases, map and search show a sample of ${number(documents.length)}.`,
    report.isNumeric && "The documents are rows of numbers, so the topics have no keywords.",
    !report.isNumeric && !report.hasText && "Document text was left out of this report.",
    report.choice?.hasTopics === false && verdictOnK(),
  ].filter(Boolean).join(" ");
  byId("colophon").textContent =
    `Made by peakmeans ${report.version}. ${[`Method: ${report.method}`, ...report.settings].join(", ")}.`;
}

showHeading();
showTopics();
showSearch();
showMap();
showTree();
showEvidence();
showEdits();
