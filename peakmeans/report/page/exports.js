// What the report's frame and the workbench may use, as members of `Views`.
//
// `use(content, hooks)` comes first. Each view then gives a fresh element, or null if it has nothing to show.
// Topics and subtopics are given by their places in the content, not by their `number`s.
// The hooks are all optional:
//   onTopic(topic, subtopic): a topic was chosen. By default its row in the list is opened.
//   onSelect({topic, subtopic, period, column, value, word}): the documents that fit these keys were asked for.
//   relatedControls(topic, other): gives elements to put after a related topic.

const exported = {
  ...{ use, summary, findings, sizeChart, topicList, topicDetail, timeCharts, groupCharts, topicMap, specialists },
  ...{ revealTopic, unfold, paintAll, sparkline, topicsBySize, leadingTopics, topicsIn },
  ...{ html, svg, button, badge, tinted, topicNumber, topicLabel, topicLink, save },
  ...{ setLanguage, addStrings, t, sentences, listed, number, percent, day },
};
