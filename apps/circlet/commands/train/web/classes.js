// Draws a confusion matrix, each class's precision and recall, and the commonest mistakes into `root`.
function drawClasses(root, evaluation) {
  const [mostInGrid, mostListed, mostMistakes] = [20, 1000, 10];
  const share = (part, whole) => (whole > 0 ? part / whole : null);
  const classes = evaluation.classes.map(([name, actual, predicted, correct]) => (
    { name, actual, precision: share(correct, predicted), recall: share(correct, actual) }));
  const cells = evaluation.cells.map(([row, column, count]) => ({ row, column, count }));
  const counts = new Map(cells.map(({ row, column, count }) => [row * classes.length + column, count]));
  const countAt = (row, column) => counts.get(row * classes.length + column) ?? 0;
  const grouped = (number) => number.toLocaleString("en-US");
  const percent = (value) => (value === null ? "-" : `${(100 * value).toFixed(2)}%`);
  const headings = (titles) => element("tr", {}, ...titles.map((title) => element("th", {}, title)));

  // By the share of the actual class. The root keeps a rare mistake visible.
  function colourOf({ row, column, count }, faintest) {
    const strength = faintest + (0.75 - faintest) * Math.sqrt(count / classes[row].actual);
    return `rgba(${row === column ? "60, 130, 230" : "225, 70, 50"}, ${strength})`;
  }

  function cellText(row, column) {
    const count = countAt(row, column);
    return `${classes[row].name} taken for ${classes[column].name}: ${grouped(count)} of ` +
           `${grouped(classes[row].actual)} (${percent(share(count, classes[row].actual))})`;
  }

  function grid() {
    const label = ({ name }, scope) => element("th", { scope, title: name }, element("span", {}, name));
    const rows = classes.map((actual, row) => element("tr", {}, label(actual, "row"), ...classes.map((_, column) => {
      const count = countAt(row, column);
      const style = count > 0 ? `background: ${colourOf({ row, column, count }, 0.04)}` : "color: #9aa5b4";
      return element("td", { style, title: cellText(row, column) }, grouped(count));
    })));
    const top = element("tr", {}, element("th", {}), ...classes.map((predicted) => label(predicted, "col")));
    const hasLongName = classes.some(({ name }) => name.length > 4);
    return [element("div", { className: hasLongName ? "matrix turned" : "matrix" }, element("table", {}, top, ...rows))];
  }

  // A canvas stays quick with a million cells.
  function heatMap() {
    const pitch = Math.ceil(1200 / classes.length);
    const side = pitch * classes.length;
    const canvas = element("canvas", { width: side, height: side, role: "img", ariaLabel: "Confusion matrix" });
    const pen = canvas.getContext("2d");
    const size = Math.max(pitch, side / 300);  // a cell smaller than a pixel would vanish
    for (const cell of cells) {
      pen.fillStyle = colourOf(cell, 0.3);
      pen.fillRect((cell.column + 0.5) * pitch - size / 2, (cell.row + 0.5) * pitch - size / 2, size, size);
    }
    const readout = element("p", { className: "readout note" }, "Point at a cell to read it.");
    canvas.onpointermove = ({ offsetX, offsetY }) => {
      const [row, column] = [offsetY, offsetX].map((at) => (at / canvas.clientWidth) * classes.length - 0.5);
      const distance = (cell) => Math.max(Math.abs(cell.row - row), Math.abs(cell.column - column));
      const cell = cells.reduce((a, b) => (distance(b) < distance(a) ? b : a));
      readout.textContent = distance(cell) <= Math.max(0.5, classes.length / 150) ? cellText(cell.row, cell.column) : "";
    };
    return [canvas, readout];
  }

  function scores() {
    const columns = { name: "Class", precision: "Precision", recall: "Recall", actual: "Samples" };
    const list = element("div", { className: "scores" });
    const remark = element("p", { className: "note" });
    const isLong = classes.length > mostInGrid;
    const search = element("input", { type: "search", placeholder: "Find a class", hidden: !isLong, oninput: fill });
    let [sortKey, direction] = [isLong ? "recall" : null, 1];

    function sortButton([key, title]) {
      const onclick = () => {
        [sortKey, direction] = [key, key === sortKey ? -direction : 1];
        fill();
      };
      return element("button", { onclick }, title, key !== sortKey ? "" : direction > 0 ? " ▲" : " ▼");
    }

    function fill() {
      const found = classes.filter(({ name }) => name.toLowerCase().includes(search.value.toLowerCase()));
      const order = (a, b) => (a === null) - (b === null) || direction * ((a > b) - (a < b));
      if (sortKey) found.sort((a, b) => order(a[sortKey], b[sortKey]) || b.actual - a.actual);
      const rows = table(found.slice(0, mostListed).map(({ name, precision, recall, actual }) => (
        [name, percent(precision), percent(recall), grouped(actual)])));
      rows.prepend(headings(Object.entries(columns).map(sortButton)));
      list.replaceChildren(rows);
      remark.textContent = found.length > mostListed ? `${grouped(mostListed)} of ${grouped(found.length)} shown.` : "";
    }
    fill();
    return [element("h3", {}, "Precision and recall"), search, list, remark];
  }

  function mistakes() {
    const wrong = cells.filter(({ row, column }) => row !== column).sort((a, b) => b.count - a.count);
    if (wrong.length === 0) return [];
    const rows = table(wrong.slice(0, mostMistakes).map(({ row, column, count }) => (
      [classes[row].name, classes[column].name, grouped(count)])));
    rows.prepend(headings(["Actual", "Predicted", "Samples"]));
    rows.className = "mistakes";
    return [element("h3", {}, "Commonest mistakes"), rows];
  }

  const inGrid = classes.length <= mostInGrid;
  const matrix = cells.length === 0 ? [element("p", { className: "note" }, "There are too many classes to draw it.")] : [
    element("p", { className: "note" }, "A row for each actual class, and a column for each predicted one."),
    ...(inGrid ? grid() : heatMap())];
  root.append(element("div", {}, element("h3", {}, "Confusion matrix"), ...matrix),
              element("div", {}, ...scores(), ...(classes.length > 4 ? mistakes() : [])));
}
