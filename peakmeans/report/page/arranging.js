// Give each topic a cell of a honeycomb, next to its relatives and apart from strangers.
// A cell has room for a label, so none can cover another.

const ROW_HEIGHT = 0.8;
const TRIES_PER_TOPIC = 1500;
const STRANGER_COST = 0.05;
const EDGE_COST = 0.004;

function seededRandom() {
  let state = 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

function honeycomb(nColumns, nRows) {
  return Array.from({ length: nColumns * nRows }, (_, at) => {
    const row = Math.floor(at / nColumns);
    return [(at % nColumns) + (row % 2) / 2, row * ROW_HEIGHT];
  });
}

// `links[a]` lists [b, likeness]. Each topic pulls with the same force in all, so that a loner keeps its one friend.
function pulls(links) {
  const found = links.map(() => new Map());
  links.forEach((own, a) => {
    const total = sum(own.map(([, likeness]) => likeness ** 2)) + 0.02;
    for (const [b, likeness] of own) {
      const pull = (found[a].get(b) ?? 0) + likeness ** 2 / total;
      found[a].set(b, pull);
      found[b].set(a, pull);
    }
  });
  return found;
}

// Simulated annealing, seeded, so that a report always shows the same map. Gives each topic's [x, y] in cell widths.
function arrange(links, nColumns, nRows) {
  const cells = honeycomb(nColumns, nRows);
  const squared = ([x, y], [a, b]) => (x - a) ** 2 + (y - b) ** 2;
  const far = cells.map((cell) => Float32Array.from(cells, (other) => Math.log(Math.max(squared(cell, other), 1))));
  const around = cells.map((cell, own) =>
    [...cells.keys()].filter((at) => at !== own && squared(cell, cells[at]) < 1.1),
  );
  const middle = [(nColumns - 0.5) / 2, ((nRows - 1) * ROW_HEIGHT) / 2];
  const remoteness = cells.map((cell) => EDGE_COST * Math.sqrt(squared(cell, middle)));
  const pull = pulls(links);
  const [friends, forces] = [pull.map((own) => [...own.keys()]), pull.map((own) => [...own.values()])];
  const isStranger = pull.map((own) => Uint8Array.from(links, (_, other) => !own.has(other)));
  const cellOf = Int32Array.from(links.keys());
  const holder = Int32Array.from(cells, (_, at) => (at < links.length ? at : -1));

  function cost(topic) {
    if (topic < 0) return 0;
    const [cell, own] = [cellOf[topic], friends[topic]];
    let total = remoteness[cell];
    for (let at = 0; at < own.length; at++) total += forces[topic][at] * far[cell][cellOf[own[at]]];
    for (const other of around[cell]) if (holder[other] >= 0) total += STRANGER_COST * isStranger[topic][holder[other]];
    return total;
  }

  function swap(from, to) {
    const [a, b] = [holder[from], holder[to]];
    holder[from] = b;
    holder[to] = a;
    if (a >= 0) cellOf[a] = to;
    if (b >= 0) cellOf[b] = from;
  }

  const random = seededRandom();
  const pick = (items) => items[Math.floor(random() * items.length)];
  const nTries = cells.length > 1 ? TRIES_PER_TOPIC * links.length : 0;
  for (let step = 0; step < nTries; step++) {
    const topic = step % links.length;
    const beside =
      friends[topic].length && random() < 0.7 ? cellOf[pick(friends[topic])] : Math.floor(random() * cells.length);
    const [from, to] = [cellOf[topic], pick(around[beside])];
    const other = holder[to];
    const before = cost(topic) + cost(other);
    swap(from, to);
    const temperature = 0.8 * 0.01 ** (step / nTries);
    if (cost(topic) + cost(other) - before > -temperature * Math.log(random())) swap(from, to);
  }
  const places = [...cellOf].map((cell) => cells[cell]);
  const [left, top] = [0, 1].map((axis) => least(places.map((place) => place[axis])));
  return places.map(([x, y]) => [x - left + 0.5, y - top + 0.5]);
}
