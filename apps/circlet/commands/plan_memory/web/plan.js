// Draws a memory plan into `root`: what is alive at each step, then each arena with a rectangle a buffer.
// It paints on canvases, which stay quick with tens of thousands of buffers.
function drawPlan(root, plan) {
  const colours = ["#5b93d3", "#b3bcc8", "#b494dc", "#e8736c", "#63b981", "#f5b04c", "#b98a68", "#8fdbe6"];
  const margin = { left: 72, right: 12, top: 18, bottom: 24 };
  const arenas = plan.arenas.map((arena) => ({
    ...arena,
    buffers: arena.buffers.map(([name, kind, bytes, offset, first, last]) => (
      { name, kind, bytes, offset, first, last })),
  })).filter((arena) => arena.bytes > 0);
  const periods = findPeriods();
  if (periods.length === 0) return root.append("This plan has no buffers.");
  const peak = periods.reduce((best, period) => (period.total > best.total ? period : best));
  const stepCount = periods.at(-1).end;
  const tip = element("div", { className: "overlay tip", hidden: true });
  const outline = element("div", { className: "overlay outline", hidden: true });
  const charts = [];
  let chosenKind = null;
  // Loading the weights often takes most of the steps, so the charts open shortly before the first activation.
  const firstWork = periods.find(({ alive }) => alive[plan.classes.indexOf("activation")] > 0)?.first ?? 0;
  const setUpSteps = Math.max(Math.min(firstWork, peak.first) - Math.ceil((stepCount - firstWork) / 10), 0);
  let firstShown = setUpSteps;

  // The runs of steps [first, end) in which nothing changes, with each class's bytes over all copies.
  function findPeriods() {
    const changes = arenas.flatMap(({ buffers, copies }) => buffers.flatMap(({ kind, bytes, first, last }) => (
      [[first, kind, copies * bytes], [last + 1, kind, -copies * bytes]])));
    changes.sort((a, b) => a[0] - b[0]);
    const alive = plan.classes.map(() => 0);
    return changes.flatMap(([first, kind, bytes], i) => {
      alive[kind] += bytes;
      const end = changes[i + 1]?.[0];
      return end > first ? [{ first, end, alive: [...alive], total: alive.reduce((a, b) => a + b) }] : [];
    });
  }

  function sizeText(bytes) {
    const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
    const value = bytes / 1024 ** power;
    return `${Number(value.toFixed(value < 100 ? 2 : 1))} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
  }
  const grouped = (number) => number.toLocaleString("en-US");
  const stepText = (step) => `${step}: ${plan.steps[step] ?? ""}`;
  const swatch = (kind) => element("span", { className: "swatch", style: `background: ${colours[kind]}` });
  const className = (kind) => element("span", {}, swatch(kind), plan.classes[kind]);
  const isFaded = (kind) => chosenKind !== null && chosenKind !== kind;
  const fillOf = (kind) => colours[kind] + (isFaded(kind) ? "22" : "");
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  function ticks(low, high, spacing) {
    const values = [];
    for (let value = Math.ceil(low / spacing) * spacing; value <= high; value += spacing) values.push(value);
    return values;
  }

  function paintAxes(pen, { view, x, y, width, height }) {
    pen.fillStyle = "#5c6878";
    pen.textAlign = "right";
    const byteSpacing = 2 ** Math.ceil(Math.log2(Math.max(((view.top - view.bottom) * 28) / height, 1)));
    for (const bytes of ticks(view.bottom, view.top, byteSpacing)) {
      pen.fillText(sizeText(bytes), margin.left - 8, y(bytes));
      pen.fillRect(margin.left - 4, y(bytes), 4, 1);
    }
    pen.fillText("step", margin.left - 16, height - 10);
    pen.textAlign = "center";
    const least = Math.max(((view.right - view.left) * 60) / width, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const spacing = [1, 2, 5, 10].map((factor) => factor * decade).find((value) => value >= least);
    for (const step of ticks(view.left - 0.5, view.right - 0.5, spacing)) {
      pen.fillText(step, x(step + 0.5), height - 10);
    }
    const peakX = x(peak.first + 0.5);
    if (peakX < margin.left || peakX > width - margin.right) return;
    pen.fillStyle = "#1c2430";
    pen.fillText("▼", peakX, 11);
    pen.textAlign = peakX > width / 2 ? "right" : "left";
    pen.fillText("peak", peakX + (peakX > width / 2 ? -9 : 9), 10);
  }

  function paintPeriods(pen, { x, y }) {
    for (const { first, end, alive } of periods) {
      const left = Math.floor(x(first));
      let below = 0;
      alive.forEach((bytes, kind) => {
        pen.fillStyle = fillOf(kind);
        pen.fillRect(left, y(below + bytes), Math.floor(x(end)) - left, y(below) - y(below + bytes));
        below += bytes;
      });
    }
  }

  function paintArena(arena, pen, { x, y, width }) {
    pen.textAlign = "left";
    pen.strokeStyle = "#ffffffb0";
    for (const { name, kind, bytes, offset, first, last } of arena.buffers) {
      const [left, top] = [Math.max(x(first), margin.left), y(offset + bytes)];
      const [wide, high] = [Math.min(x(last + 1), width) - left, y(offset) - top];
      if (wide <= 0) continue;
      pen.fillStyle = fillOf(kind);
      pen.fillRect(left, top, Math.max(wide, 0.5), Math.max(high, 0.5));
      if (wide > 3 && high > 3) pen.strokeRect(left, top, wide, high);
      if (wide < 70 || high < 14) continue;
      const room = Math.floor((wide - 8) / 6.5);
      pen.fillStyle = isFaded(kind) ? "#b4bdcb" : "#10161f";
      pen.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 4, top + high / 2, wide - 8);
    }
    pen.strokeStyle = "#1c2430";
    pen.setLineDash([5, 4]);
    pen.strokeRect(0, y(arena.lowerBound), width, 0);
  }

  // These two give the tip's title and rows at a place, and the box to outline.
  function describePeriod(step) {
    const period = periods.find(({ first, end }) => first <= step && step < end);
    if (!period) return null;
    const rows = period.alive.flatMap((bytes, kind) => (bytes > 0 ? [[className(kind), sizeText(bytes)]] : []));
    return {
      title: `Step ${stepText(step)}`,
      rows: [...rows.reverse(), ["alive", sizeText(period.total)]],
      box: { left: step, right: step + 1, bottom: 0, top: period.total },
    };
  }

  function describeBuffer(arena, step, at) {
    const buffer = arena.buffers.find(({ bytes, offset, first, last }) => (
      first <= step && step <= last && offset <= at && at < offset + bytes));
    if (!buffer) return null;
    const { name, kind, bytes, offset, first, last } = buffer;
    return {
      title: name,
      rows: [["class", className(kind)], ["size", `${sizeText(bytes)} (${grouped(bytes)} bytes)`],
             ["offset", grouped(offset)], ["from step", stepText(first)], ["to step", stepText(last)]],
      box: { left: first, right: last + 1, bottom: offset, top: offset + bytes },
    };
  }

  function showTip({ title, rows }, { clientX, clientY }) {
    tip.replaceChildren(element("b", {}, title), table(rows));
    tip.hidden = false;
    const beside = (at, size, room) => `${Math.max(at + size + 32 < room ? at + 14 : at - size - 14, 0)}px`;
    tip.style.left = beside(clientX, tip.offsetWidth, innerWidth);
    tip.style.top = beside(clientY, tip.offsetHeight, innerHeight);
  }

  // A chart of steps against bytes, with hovering and zooming.
  function addChart({ title, note, height, bytes, paint, describe }) {
    const canvas = element("canvas", { style: `height: ${height}px`, role: "img", ariaLabel: `${title}: ${note}` });
    root.append(element("h2", {}, title, element("span", { className: "note" }, note)), canvas);
    const whole = () => ({ left: firstShown, right: stepCount, bottom: 0, top: bytes * 1.02 });
    const plotHeight = height - margin.top - margin.bottom;
    let [view, width, dragStart] = [whole(), 0, null];
    const plotWidth = () => width - margin.left - margin.right;
    const x = (step) => margin.left + ((step - view.left) / (view.right - view.left)) * plotWidth();
    const y = (at) => margin.top + ((view.top - at) / (view.top - view.bottom)) * plotHeight;
    const placeOf = ({ offsetX, offsetY }) => ({
      step: view.left + clamp((offsetX - margin.left) / plotWidth(), 0, 1) * (view.right - view.left),
      at: view.top - clamp((offsetY - margin.top) / plotHeight, 0, 1) * (view.top - view.bottom),
    });
    const boxBetween = (a, b) => ({
      left: Math.floor(Math.min(a.step, b.step)), right: Math.ceil(Math.max(a.step, b.step)),
      bottom: Math.floor(Math.min(a.at, b.at)), top: Math.ceil(Math.max(a.at, b.at)),
    });

    function repaint() {
      width = canvas.clientWidth;
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      const pen = Object.assign(canvas.getContext("2d"), { font: "11px sans-serif", textBaseline: "middle" });
      pen.scale(devicePixelRatio, devicePixelRatio);
      paintAxes(pen, { view, x, y, width, height });
      pen.rect(margin.left, margin.top, plotWidth(), plotHeight);
      pen.fillStyle = "#f3f5f8";
      pen.fill();
      pen.clip();
      paint(pen, { x, y, width });
    }

    function showOutline(box) {
      const origin = canvas.getBoundingClientRect();
      const [left, right] = [box.left, box.right].map((step) => x(clamp(step, view.left, view.right)));
      const [top, bottom] = [box.top, box.bottom].map((at) => y(clamp(at, view.bottom, view.top)));
      Object.assign(outline.style, {
        left: `${origin.left + left - 1}px`, width: `${right - left + 2}px`,
        top: `${origin.top + top - 1}px`, height: `${bottom - top + 2}px`,
      });
      outline.hidden = false;
    }

    canvas.onpointermove = (event) => {
      hideOverlays();
      const place = placeOf(event);
      if (dragStart) return showOutline(boxBetween(placeOf(dragStart), place));
      const found = describe(Math.floor(place.step), place.at);
      if (!found) return;
      showTip(found, event);
      showOutline(found.box);
    };
    canvas.onpointerdown = ({ button, pointerId, offsetX, offsetY }) => {
      if (button !== 0) return;
      dragStart = { offsetX, offsetY };
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointerup = (event) => {
      if (!dragStart || Math.hypot(event.offsetX - dragStart.offsetX, event.offsetY - dragStart.offsetY) < 8) return;
      const box = boxBetween(placeOf(dragStart), placeOf(event));
      if (box.right > box.left && box.top > box.bottom) view = box;
      hideOverlays();
      repaint();
    };
    canvas.onlostpointercapture = () => { dragStart = null; };
    canvas.onpointerleave = hideOverlays;
    const zoomOut = () => {
      view = whole();
      repaint();
    };
    canvas.ondblclick = zoomOut;
    new ResizeObserver(repaint).observe(canvas);
    charts.push({ repaint, zoomOut });
  }

  function hideOverlays() {
    tip.hidden = outline.hidden = true;
  }

  function legend() {
    const buttons = plan.classes.flatMap((_, kind) => {
      const most = periods.reduce((bytes, period) => Math.max(bytes, period.alive[kind]), 0);
      const button = element("button", { title: "The most alive at once. Click to pick this class out." },
                             className(kind), " ", element("span", { className: "note" }, sizeText(most)));
      button.onclick = () => {
        chosenKind = chosenKind === kind ? null : kind;
        for (const other of buttons) other.ariaPressed = String(other === button && chosenKind !== null);
        for (const chart of charts) chart.repaint();
      };
      return most > 0 ? [button] : [];
    });
    const hint = element("span", { className: "note" }, "Drag to zoom, double-click to go back.");
    const setUp = element("input", { type: "checkbox" });
    setUp.onchange = () => {
      firstShown = setUp.checked ? 0 : setUpSteps;
      for (const chart of charts) chart.zoomOut();
    };
    const label = element("label", { hidden: setUpSteps === 0 }, setUp, ` Show the ${setUpSteps} steps of set-up.`);
    const controls = element("div", { style: "width: 100%" }, label, " ", hint);
    return element("div", { className: "legend" }, ...buttons, controls);
  }

  root.classList.add("plan");
  root.append(legend());
  addChart({
    title: "Alive at each step", note: `${sizeText(peak.total)} at the peak, step ${stepText(peak.first)}`,
    height: 170, bytes: peak.total, paint: paintPeriods, describe: describePeriod,
  });
  for (const arena of arenas) {
    const copies = arena.copies > 1 ? `${arena.copies} copies of ` : "";
    addChart({
      title: `Arena: ${arena.name}`,
      note: `${copies}${sizeText(arena.bytes)}, ${grouped(arena.buffers.length)} buffers by offset; ` +
            `the dashed line is the lower bound, ${sizeText(arena.lowerBound)}`,
      height: arenas.length > 1 ? 360 : 520,
      bytes: arena.bytes,
      paint: (pen, scales) => paintArena(arena, pen, scales),
      describe: (step, at) => describeBuffer(arena, step, at),
    });
  }
  root.append(outline, tip);
  addEventListener("scroll", hideOverlays);
}
