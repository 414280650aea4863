// Draws the loss and the accuracy of a training run into `root`, against epochs.
function drawCurves(root, { epochs, keptEpoch, steps, stepsPerPoint, stepsPerEpoch }) {
  const colours = { steps: "#a9c4ea", training: "#1a5fd0", validation: "#d9660a" };
  const [width, height] = [600, 300];
  const plot = { left: 58, right: width - 14, top: 16, bottom: height - 38 };
  const lastEpoch = epochs.at(-1)?.epoch ?? 1;
  const x = (epoch) => plot.left + (epoch / lastEpoch) * (plot.right - plot.left);
  const short = (value) => String(Number(value.toPrecision(4)));

  // Logarithmic where the values span decades, or the first steps would flatten all the others.
  function verticalScale(values, ceiling) {
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const place = (share) => plot.bottom - Math.min(Math.max(share, 0), 1) * (plot.bottom - plot.top);
    if (!ceiling && least > 0 && most / least > 100) {
      const [low, high] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
      return { y: (value) => place((Math.log10(Math.max(value, 0)) - low) / (high - low)),
               ticks: roundTicks(low, high, 1).map((power) => 10 ** power), isLogarithmic: true };
    }
    const slack = Math.max((most - least) * 0.06, Math.abs(most) * 0.005) || 1;
    const low = least < 0 ? least - slack : Math.max(least - slack, 0);
    const high = Math.min(most + slack, ceiling ?? Infinity);
    return { y: (value) => place((value - low) / (high - low)), ticks: roundTicks(low, high) };
  }

  function axes({ y, ticks }, format) {
    const label = (left, top, anchor, text) => shape("text", { x: left, y: top, "text-anchor": anchor }, text);
    const parts = ticks.flatMap((value) => [
      shape("path", { d: `M${plot.left},${y(value)}H${plot.right}`, stroke: "#e4e8ee" }),
      label(plot.left - 6, y(value) + 4, "end", format(value))]);
    for (const epoch of roundTicks(0, lastEpoch, 1)) parts.push(label(x(epoch), plot.bottom + 16, "middle", epoch));
    parts.push(label((plot.left + plot.right) / 2, height - 4, "middle", "epoch"),
               shape("path", { d: `M${plot.left},${plot.top}V${plot.bottom}H${plot.right}`, stroke: "#9aa5b4",
                               fill: "none" }));
    if (keptEpoch > 0 && keptEpoch < lastEpoch) {
      parts.push(shape("path", { d: `M${x(keptEpoch)},${plot.top}V${plot.bottom}`, stroke: "#5c6878",
                                 "stroke-dasharray": "4 4" }),
                 label(Math.min(x(keptEpoch), plot.right - 12), plot.top - 4, "middle", "written"));
    }
    return parts;
  }

  // A series has points of [epoch, value], and may have a band of [epoch, value] around them.
  function addChart({ title, series, format, ceiling }) {
    const shown = series.filter(({ points }) => points.length > 0);
    if (shown.length === 0) return;
    const scale = verticalScale(shown.flatMap(({ points }) => points.map(([, value]) => value)), ceiling);
    const path = (points) => points.map(([epoch, value]) => `${x(epoch)},${scale.y(value)}`).join(" ");
    const marks = shown.flatMap(({ points, band, colour }) => [
      shape("polygon", { points: path(band ?? []), fill: colour, opacity: 0.35 }),
      shape("polyline", { points: path(points), fill: "none", stroke: colour, "stroke-width": band ? 1 : 2 }),
      ...(band || points.length > 50 ? [] : points).map(([epoch, value]) => (
        shape("circle", { cx: x(epoch), cy: scale.y(value), r: 3, fill: colour })))]);
    const cursor = shape("path", { stroke: "#1c2430", opacity: 0.4 });
    const svg = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title} by epoch` },
                      ...axes(scale, format), ...marks, cursor);
    const legend = element("div", { className: "readout" });

    const nearest = (points, at) => points.reduce((a, b) => (Math.abs(b[0] - at) < Math.abs(a[0] - at) ? b : a));
    function showValues(at) {
      const [epoch] = nearest(shown.at(-1).points, at);
      legend.replaceChildren(...shown.flatMap(({ name, points, band, colour }) => [
        element("span", { className: "key", style: `border-color: ${colour}` },
                band ? name : `${name} ${format(nearest(points, epoch)[1])}`), " "]),
      element("span", { className: "note" }, `at epoch ${epoch}`));
      return epoch;
    }
    svg.onpointermove = ({ clientX }) => {
      const box = svg.getBoundingClientRect();
      const share = (((clientX - box.left) / box.width) * width - plot.left) / (plot.right - plot.left);
      cursor.setAttribute("d", `M${x(showValues(share * lastEpoch))},${plot.top}V${plot.bottom}`);
    };
    const rest = () => {
      cursor.removeAttribute("d");
      showValues(keptEpoch || lastEpoch);
    };
    svg.onpointerleave = rest;
    rest();
    root.append(element("figure", {}, element("h3", {}, title, scale.isLogarithmic ? " (log scale)" : ""), svg, legend));
  }

  const finite = (points) => points.filter(([, value]) => Number.isFinite(value));
  const byEpoch = (name, key) => (
    { name, colour: colours[name], points: finite(epochs.map((row) => [row.epoch, row[key]])) });
  const byStep = (column) => finite(steps.map((row) => [row[0] / stepsPerEpoch, row[column]]));
  const stepSeries = {
    name: stepsPerPoint > 1 ? `mean and range of ${stepsPerPoint.toLocaleString("en-US")} steps` : "each step",
    colour: colours.steps, points: byStep(1), band: [...byStep(2), ...byStep(3).reverse()],
  };
  addChart({
    title: "Loss", series: [stepSeries, byEpoch("training", "loss"), byEpoch("validation", "valLoss")],
    format: (value) => (value !== 0 && (value < 1e-3 || value >= 1e6) ? value.toExponential(1) : short(value)),
  });
  addChart({
    title: "Accuracy", series: [byEpoch("training", "accuracy"), byEpoch("validation", "valAccuracy")],
    format: (value) => `${short(100 * value)}%`, ceiling: 1,
  });
}
