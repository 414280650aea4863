// Draws a square chart of predicted against actual into `root`, for each of an output's values.
function drawValues(root, values) {
  const plot = { left: 72, top: 10, side: 360 };
  const [right, bottom] = [plot.left + plot.side, plot.top + plot.side];
  const short = (value) => String(Number(value.toPrecision(6)));
  const label = (x, y, anchor, text, more = {}) => shape("text", { x, y, "text-anchor": anchor, ...more }, text);

  for (const { name, actual, predicted } of values) {
    const both = [...actual, ...predicted];
    const [least, most] = [Math.min(...both), Math.max(...both)];
    const slack = Math.max((most - least) * 0.04, Math.abs(most) * 1e-5) || 1;
    const [low, high] = [least - slack, most + slack];
    const along = (value) => ((value - low) / (high - low)) * plot.side;
    const [x, y] = [(value) => plot.left + along(value), (value) => bottom - along(value)];

    const grid = roundTicks(low, high).flatMap((value) => [
      shape("path", { d: `M${plot.left},${y(value)}H${right}M${x(value)},${plot.top}V${bottom}`, stroke: "#e4e8ee" }),
      label(plot.left - 6, y(value) + 4, "end", short(value)), label(x(value), bottom + 16, "middle", short(value))]);
    const dots = actual.map((value, i) => shape(
      "circle", { cx: x(value), cy: y(predicted[i]), r: 3, fill: "#1a5fd0", opacity: actual.length > 300 ? 0.3 : 0.6 },
      shape("title", {}, `${short(value)} taken for ${short(predicted[i])}`)));
    const svg = shape(
      "svg", { viewBox: `0 0 ${right + 24} ${bottom + 38}`, role: "img", "aria-label": "Predicted against actual" },
      ...grid, shape("path", { d: `M${plot.left},${plot.top}V${bottom}H${right}`, stroke: "#9aa5b4", fill: "none" }),
      ...dots, shape("path", { d: `M${plot.left},${bottom}L${right},${plot.top}`, stroke: "#d9660a" }),
      label(plot.left + plot.side / 2, bottom + 34, "middle", "actual"),
      label(-plot.top - plot.side / 2, 12, "middle", "predicted", { transform: "rotate(-90)" }));
    root.append(element("figure", {}, element("h3", {}, name), svg));
  }
}
