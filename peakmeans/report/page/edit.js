// The `peakmeans edit` commands for the changes that the reader chooses.

const newNames = new Map();
const suggestedName = (topic) => topics[topic].name || topics[topic].keywords[0] || "My name";

// Double quotes work in every shell, so they are used unless something would expand inside them.
function quoted(word) {
  if (/^[\p{L}\p{N}_.,:=/-]+$/u.test(word)) return word;
  return /["$`\\!%“”]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

const asPath = (path) => (/^-./.test(path) ? `./${path}` : path);

// The file holds no path of its own, so it is read from the address.
function ownFolder() {
  if (location.protocol !== "file:") return "results";
  const bytes = location.pathname.replace(/\/[^/]*$/, "").replace(/^\/(?=[A-Za-z]:)/, "");
  return new URLSearchParams(`path=${bytes.replace(/[+&]/g, encodeURIComponent)}`).get("path");
}

function editCommand(change) {
  const paths = (selector) => [...document.querySelectorAll(selector)].map((field) => asPath(field.value));
  const words = [
    ...["peakmeans", "edit", ...paths("#edit-model"), ...paths(".edit-input"), "-o", ...paths("#edit-output")],
    ...change,
    ...paths("#edit-vectors").flatMap((path) => ["--vectors", path]),
    ...(report.relabels && !report.hasText && !report.isNumeric ? ["--no-text"] : []),
  ];
  return words.map(quoted).join(" ");
}

function showCommands() {
  const value = (id) => byId(id).value;
  const naming = (names) => [...names].flatMap(([topic, name]) => ["--name", `${topic}=${name}`]);
  const named = naming(newNames);
  const changes = {
    name: named.length ? named : naming([[value("name-topic"), suggestedName(value("name-topic"))]]),
    merge:
      value("merge-first") === value("merge-second")
        ? "Choose two different topics."
        : [...named, "--merge", `${value("merge-first")},${value("merge-second")}`],
    coarsen: byId("coarsen-to").validity.valid
      ? [...named, "--coarsen", value("coarsen-to")]
      : `Choose a number from 1 to ${topics.length}.`,
    split: byId("split-into").validity.valid
      ? [...named, "--split", value("split-topic"), "--into", value("split-into")]
      : "Choose two parts or more.",
  };
  for (const [kind, change] of Object.entries(changes)) {
    const [code, copy] = byId(`edit-${kind}`).querySelector(".command").children;
    copy.disabled = typeof change === "string";
    copy.textContent = "Copy";
    code.textContent = copy.disabled ? change : editCommand(change);
  }
}

function commandBox() {
  const code = html("code");
  const copy = button(async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected";
    }
  });
  return html("div", { class: "command" }, code, copy);
}

function showNameField() {
  const topic = byId("name-topic").value;
  byId("name-text").value = newNames.get(topic) ?? "";
  byId("name-text").placeholder = suggestedName(topic);
}

function startNaming(topic) {
  byId("name-topic").value = topic;
  showNameField();
  showCommands();
  byId("edit").scrollIntoView();
  byId("name-text").focus();
}

function showPathFields() {
  const field = (label, attributes) =>
    html("label", { class: "wide" }, label, html("input", { spellcheck: "false", ...attributes }));
  byId("edit-model").value = ownFolder();
  byId("edit-output").value = `${ownFolder()}-edited${report.relabels ? "" : ".npz"}`;
  if (!report.relabels) {
    byId("edit-hint").textContent = `${report.method} cannot label documents again, so only the model is written.`;
    return;
  }
  byId("edit-inputs").append(...report.inputs.map((value) => field("Input", { class: "edit-input", value })));
  if (report.needsVectors) byId("edit-inputs").append(field("Your vectors", { id: "edit-vectors", value: "vectors.npy" }));
  byId("edit-hint").textContent =
    "Complete the input's path if it is not in the folder where you run the command, " +
    "and add any reading options that you gave before, such as --text-column.";
}

function showEdits() {
  showPathFields();
  for (const select of document.querySelectorAll("#edit select")) select.append(...[...topics.keys()].map(topicOption));
  for (const card of document.querySelectorAll(".edits .card")) card.append(commandBox());
  byId("edit-merge").hidden = byId("edit-coarsen").hidden = topics.length < 2;
  byId("edit-split").hidden = !report.relabels;
  [byId("merge-first").value, byId("merge-second").value] = report.tree[0] ?? [0, 0];
  byId("coarsen-to").max = topics.length;
  byId("coarsen-to").value = byId("cut").value;
  byId("name-topic").addEventListener("input", showNameField);
  byId("name-text").addEventListener("input", ({ target }) => {
    if (target.value.trim()) newNames.set(byId("name-topic").value, target.value.trim());
    else newNames.delete(byId("name-topic").value);
  });
  byId("edit").addEventListener("input", showCommands);
  showNameField();
  showCommands();
}
