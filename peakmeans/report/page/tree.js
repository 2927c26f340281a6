// The topic tree. Nodes below the number of topics are leaves; each join adds the next number.

const LEAF_HEIGHT = 24;

// For each number of joins, the share of all the joins' unlikeness that they hold.
function lossShares() {
  const sums = [0];
  for (const [, , loss] of report.tree) sums.push(sums.at(-1) + loss + 1e-12);
  return sums.map((sum) => sum / sums.at(-1));
}

function leafOrder() {
  const leaves = [];
  const waiting = [2 * topics.length - 2];
  while (waiting.length) {
    const node = waiting.pop();
    if (node < topics.length) leaves.push(node);
    else waiting.push(report.tree[node - topics.length][1], report.tree[node - topics.length][0]);
  }
  return leaves;
}

function drawTree(width) {
  const nJoined = topics.length - Number(byId("cut").value);
  const names = topics.map((_, topic) => shortened(`${topic}: ${topicTitle(topic)}`, Math.min(0.5 * width, 300)));
  const start = greatest(names.map(textWidth)) + 20;
  const xs = lossShares().map((share) => start + 10 + share * (width - start - 40));
  const height = LEAF_HEIGHT * topics.length;
  const nodes = [];
  const leaves = leafOrder().flatMap((topic, place) => {
    const y = LEAF_HEIGHT * (place + 0.5);
    nodes[topic] = { x: start, y, topic };
    const title = svg("title", {}, `${topicTitle(topic, 10)} (${number(topics[topic].size)})`);
    const name = svg("text", { class: "leaf-name", x: 0, y: y + 4 }, names[topic], title);
    return [name, tinted(svg("circle", { class: "leaf", cx: start, cy: y, r: 4.5 }), topic)];
  });
  const branches = report.tree.map(([left, right], step) => {
    const [a, b, x] = [nodes[left], nodes[right], xs[step + 1]];
    nodes.push({ x, y: (a.y + b.y) / 2, topic: Math.min(a.topic, b.topic) });
    const branch = svg("path", { class: "branch", d: `M${a.x} ${a.y}H${x}V${b.y}H${b.x}` });
    return step < nJoined ? tinted(filled(branch, { class: "branch joined" }, []), nodes.at(-1).topic) : branch;
  });
  const cut = (xs[nJoined] + (xs[nJoined + 1] ?? width - 10)) / 2;
  const line = svg("line", { class: "cut", x1: cut, x2: cut, y1: 0, y2: height });
  return svg("svg", { width, height }, branches, leaves, line);
}

function showTree() {
  if (topics.length < 2) {
    byId("tree-card").hidden = true;
    byId("tree-hint").textContent = "A tree needs at least two topics.";
    return;
  }
  const cut = byId("cut");
  cut.max = topics.length;
  cut.value = Math.ceil(topics.length / 2);
  const redraw = drawToWidth(byId("tree-chart"), drawTree);
  const label = () => {
    const costs = report.tree.slice(0, topics.length - cut.value).map(([, , cost]) => cost);
    const likeness = Math.max(0, Math.round(100 * (1 - Math.max(0, ...costs))));
    const joined = costs.length ? `joins only topics that are at least ${likeness}% alike` : "joins none";
    byId("cut-label").textContent = `Cutting at ${counted(Number(cut.value), "topic")} ${joined}.`;
  };
  cut.addEventListener("input", () => {
    label();
    redraw();
    byId("coarsen-to").value = cut.value;
    showCommands();
  });
  label();
}
