// The graph of `inspect --format html`. Graphviz drew an <svg> for each of data.subgraphs.
const canvas = byId("canvas");
const drawings = [...canvas.querySelectorAll("svg")];
const readableScale = 1.3;

// The drawing's point (x, y) is at the centre of the canvas, and `scale` is in pixels a unit.
const view = { subgraph: 0, x: 0, y: 0, scale: readableScale };
const search = { found: [], position: 0 };

// Each box gets its place, its element and its searchable text, and each tensor its writer and readers.
function link(graph, s) {
  const svg = drawings[s];
  graph.size = { width: svg.viewBox.baseVal.width, height: svg.viewBox.baseVal.height };
  for (const tensor of graph.tensors) tensor.readers = [];
  graph.boxes.forEach((box, i) => {
    Object.assign(box, { subgraph: s, node: byId(`s${s}n${i}`), arrows: [] });
    const tensors = (indexes = []) => indexes.filter((t) => t >= 0).map((t) => graph.tensors[t]);
    for (const tensor of tensors(box.inputs)) tensor.readers.push(box);
    for (const tensor of tensors(box.outputs)) tensor.writer = box;
    const own = [...tensors(box.outputs), ...tensors(box.inputs).filter((tensor) => !tensor.writer)];
    box.text = [box.title, ...own.map((tensor) => tensor.name)].join("\n").toLowerCase();
    box.node.addEventListener("click", () => select(box));
  });
  for (const title of svg.querySelectorAll("title")) title.remove();
  byId("subgraph").append(element("option", {}, `Subgraph ${s} ${graph.name}`));
}

function redraw() {
  const width = canvas.clientWidth / view.scale;
  const height = canvas.clientHeight / view.scale;
  drawings[view.subgraph].setAttribute("viewBox", `${view.x - width / 2} ${view.y - height / 2} ${width} ${height}`);
}

function moveTo(change) {
  Object.assign(view, change);
  redraw();
}

// Of the outline alone: browsers mismeasure text in a drawing that is zoomed far out. The groups around it only shift it.
function frameOf(box) {
  let { x, y, width, height } = box.node.querySelector("polygon, path").getBBox();
  for (const group of [box.node.parentNode, box.node.parentNode.parentNode]) {
    const shift = group.transform.baseVal.consolidate().matrix;
    x += shift.e;
    y += shift.f;
  }
  return { x, y, width, height };
}

function centreOf(box) {
  const { x, y, width, height } = frameOf(box);
  return { x: x + width / 2, y: y + height / 2 };
}

// Straight down to a box nearby, and otherwise from one box's side to the other's.
function curveBetween(from, to) {
  const drop = to.y - from.y - from.height;
  if (drop > 0 && drop < 80) {
    const [a, b] = [from, to].map(({ x, width }) => x + width / 2);
    return `M${a},${to.y - drop} C${a},${to.y - drop / 2} ${b},${to.y - drop / 2} ${b},${to.y}`;
  }
  const [a, b] = [from, to].map(({ x, y, width, height }) => ({ x: x + width, y: y + height / 2 }));
  const side = Math.max(a.x, b.x) + 40 + 2 * Math.sqrt(Math.abs(b.y - a.y));
  return `M${a.x},${a.y} C${side},${a.y} ${side},${b.y} ${b.x},${b.y}`;
}

// The arrows that Graphviz did not lay out: the longest, and those from one band of a large graph to another.
function drawLongArrows(graph, svg) {
  const arrows = graph.long_arrows.splice(0).map((ends) => ends.map((i) => graph.boxes[i]));
  const frames = arrows.map((ends) => ends.map(frameOf));
  arrows.forEach((ends, i) => {
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("d", curveBetween(...frames[i]));
    path.classList.add("long-arrow");
    svg.prepend(path);
    for (const box of ends) box.arrows.push(path);
  });
}

function fit() {
  const { width, height } = data.subgraphs[view.subgraph].size;
  const scale = Math.min(readableScale, canvas.clientWidth / (width + 40), canvas.clientHeight / (height + 40));
  moveTo({ x: width / 2, y: height / 2, scale });
}

// Shows all of a subgraph if its text would be readable, and otherwise its start.
function showSubgraph(s) {
  const graph = data.subgraphs[s];
  drawings.forEach((svg, i) => svg.classList.toggle("shown", i === s));
  byId("subgraph").selectedIndex = view.subgraph = s;
  drawLongArrows(graph, drawings[s]);
  fit();
  if (view.scale > 0.75 || graph.boxes.length === 0) return;
  const { x, y } = centreOf(graph.boxes[0]);
  moveTo({ x, y: y + (canvas.clientHeight / 2 - 50) / readableScale, scale: readableScale });
}

function goTo(box) {
  if (box.subgraph !== view.subgraph) showSubgraph(box.subgraph);
  moveTo({ ...centreOf(box), scale: Math.max(view.scale, readableScale) });
  select(box);
}

function operandRow(graph, index, isInput) {
  if (index < 0) return ["", "absent"];
  const tensor = graph.tensors[index];
  const facts = [`${tensor.type} ${tensor.shape}`, tensor.constant, tensor.quantization].filter(Boolean);
  const neighbours = isInput ? [tensor.writer].filter(Boolean) : [...new Set(tensor.readers)];
  const jump = (box) => element("button", { onclick: () => goTo(box) }, `${isInput ? "from" : "to"} ${box.title}`);
  const note = element("div", { className: "note" }, facts.join("; "));
  return [String(index), element("div", {}, tensor.name, note, ...neighbours.map(jump))];
}

const section = (title, rows = []) => (rows.length ? [element("h3", {}, title), table(rows)] : []);
const feedSection = () => section("What to feed it", data.feed);

// With --diff and data: how far the other model's operator is from this one.
function noiseRows({ whole, own, rescaled }) {
  const note = rescaled ? [["Channels", "rescaled; compared in this model's units"]] : [];
  return [["SQNR", whole], ["Own SQNR", own], ...note];
}

// Gives the boxes their figures, marks the worst, and returns a list of those.
function linkNoise({ subgraph, layers, worst }) {
  const { boxes } = data.subgraphs[subgraph];
  for (const layer of layers) boxes[layer.box].noise = noiseRows(layer);
  for (const { box } of worst) boxes[box].node.classList.add("worst");
  const row = ({ box, own }) => [element("button", { onclick: () => goTo(boxes[box]) }, boxes[box].title), own];
  return section("Lose most by themselves", worst.map(row));
}

function select(box) {
  for (const old of canvas.querySelectorAll(".selected")) old.classList.remove("selected");
  for (const part of [box.node, ...box.arrows]) part.classList.add("selected");
  const graph = data.subgraphs[box.subgraph];
  const costs = [["Parameters", box.parameters], ["Multiply-adds", box.macs]].filter(([, count]) => count);
  const call = (s) => [element("button", { onclick: () => showSubgraph(s) }, byId("subgraph").options[s].text)];
  byId("details").replaceChildren(
    element("h2", {}, box.title),
    ...section("Against the other model", box.noise),
    ...worstSection,
    ...section("Inputs", box.inputs?.map((t) => operandRow(graph, t, true))),
    ...section("Outputs", box.outputs?.map((t) => operandRow(graph, t, false))),
    ...(box.inputs ? [] : feedSection()),
    ...section("Options", box.options),
    ...section("Calls", box.calls?.map(call)),
    ...section("Cost", costs.map(([name, count]) => [name, count.toLocaleString("en")])),
  );
}

function showMatch(position) {
  const count = search.found.length;
  if (count === 0) return;
  search.position = (position + count) % count;
  byId("matches").textContent = `${search.position + 1} of ${count}`;
  goTo(search.found[search.position]);
}

function find(text) {
  const query = text.trim().toLowerCase();
  for (const box of search.found) box.node.classList.remove("match");
  search.found = query ? data.subgraphs.flatMap((graph) => graph.boxes).filter((box) => box.text.includes(query)) : [];
  const inTitle = (box) => box.title.toLowerCase().includes(query);
  search.found.sort((a, b) => inTitle(b) - inTitle(a));
  for (const box of search.found) box.node.classList.add("match");
  byId("matches").textContent = query ? "no match" : "";
  showMatch(0);
}

// The point under the pointer stays where it is.
function zoom(event) {
  event.preventDefault();
  const frame = canvas.getBoundingClientRect();
  const scale = Math.min(6, Math.max(0.001, view.scale * Math.exp(-event.deltaY / 400)));
  const shift = 1 / view.scale - 1 / scale;
  const x = view.x + (event.clientX - frame.x - frame.width / 2) * shift;
  const y = view.y + (event.clientY - frame.y - frame.height / 2) * shift;
  moveTo({ x, y, scale });
}

function pan(event) {
  if (event.buttons) moveTo({ x: view.x - event.movementX / view.scale, y: view.y - event.movementY / view.scale });
}

data.subgraphs.forEach(link);
const worstSection = data.noise ? linkNoise(data.noise) : [];
canvas.addEventListener("wheel", zoom, { passive: false });
canvas.addEventListener("pointermove", pan);
window.addEventListener("resize", redraw);
byId("fit").addEventListener("click", fit);
byId("subgraph").addEventListener("change", (event) => showSubgraph(event.target.selectedIndex));
byId("search").addEventListener("input", (event) => find(event.target.value));
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter") showMatch(search.position + (event.shiftKey ? -1 : 1));
});
byId("details").append(
  element("p", { className: "note" }, "Click a box for its details. Drag to pan, and scroll to zoom."),
  element("p", { className: "note" }, "In the search field, Enter goes to the next match."),
  ...worstSection,
  ...feedSection(),
);
showSubgraph(0);
