const BOX = { width: 220, height: 128, left: 44, right: 212, top: 8, bottom: 108 };

function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const node = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}
// The namespace is asked of the parser, so that the page holds no web address.
const SVG = Object.assign(document.createElement("div"), { innerHTML: "<svg></svg>" }).firstChild
  .namespaceURI;

// A number with enough digits to tell apart `parts` steps of `span`.
function shown(value, span, parts = 1000) {
  if (!Number.isFinite(value)) return "no value";
  const step = Math.floor(Math.log10((span || Math.abs(value) || 1) / parts));
  const digits = Math.floor(Math.log10(Math.abs(value))) - step + 1;
  const rounded = digits < 1 ? 0 : Number(value.toPrecision(Math.min(digits, 15)));
  return rounded && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e7)
    ? rounded.toExponential()
    : String(rounded);
}

// As `shown`, but with the decimals that are zero, so that numbers side by side look alike.
function aligned(value, span) {
  const text = shown(value, span),
    decimals = -Math.floor(Math.log10((span || 1) / 1000));
  return /[a-z]/.test(text) || decimals < 1 || decimals > 8 ? text : Number(text).toFixed(decimals);
}

// Round values between low and high, about `count` of them.
function ticks(low, high, count) {
  const rough = (high - low) / count,
    power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.75 * rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

function drawChart(svg, card, target, targets, [least, most], prediction) {
  const { input, grid, results, beyond } = card,
    levels = input.levels;
  const [low, high] = levels.length ? [-0.5, levels.length - 0.5] : [grid[0], grid.at(-1)];
  const x = (value) =>
    BOX.left + (BOX.right - BOX.left) * (high > low ? (value - low) / (high - low) : 0.5);
  const y = (value) => BOX.bottom - ((BOX.bottom - BOX.top) * (value - least)) / (most - least);
  const label = (at, text) =>
    add(svg, "text", { x: x(at), y: BOX.height - 6, "text-anchor": "middle" }, text);
  svg.replaceChildren();
  for (const tick of ticks(least, most, 4)) {
    add(svg, "line", { class: "rule", x1: BOX.left, x2: BOX.right, y1: y(tick), y2: y(tick) });
    add(
      svg,
      "text",
      { x: BOX.left - 4, y: y(tick) + 3, "text-anchor": "end" },
      shown(tick, most - least),
    );
  }
  const heights = (name) =>
    grid.map((_, k) => (results.unsure?.[k * targets + target] && name !== "total" ? NaN : y(results[name]?.[k * targets + target])));
  const points = heights("total").map((height, k) => [x(grid[k]), height]);
  const [lows, highs] = ["low", "high"].map((end) =>
    heights(end).map((height) => Math.min(Math.max(height, BOX.top), BOX.bottom)),
  );
  const sure = [...grid.keys()].filter((k) => Number.isFinite(lows[k] + highs[k]));
  if (levels.length) {
    for (const k of sure)
      add(svg, "line", { class: "band", x1: x(k), x2: x(k), y1: lows[k], y2: highs[k] });
    const room = Math.floor(26 / levels.length);
    points.forEach(([cx, cy], k) => {
      const kind = beyond[k] ? "level hollow" : "level";
      add(add(svg, "circle", { class: kind, cx, cy, r: 3 }), "title", {}, levels[k]);
      const letters = [...levels[k]];
      if (room > 2)
        label(k, letters.length > room ? letters.slice(0, room - 1).join("") + "…" : levels[k]);
    });
  } else {
    const count = shown(high, high - low, 4).length > 5 ? 2.5 : 4;
    for (const tick of high > low ? ticks(low, high, count) : [low])
      label(tick, shown(tick, high - low));
    const edge = (ends) => sure.map((k) => [x(grid[k]), ends[k]]);
    add(svg, "polygon", { class: "band", points: [...edge(lows), ...edge(highs).reverse()].join(" ") });
    const known = (k) => Number.isFinite(points[k]?.[1]);
    const piece = (k, keep) => (known(k) ? (known(k - 1) && keep(k) ? "L" : "M") + points[k] : "");
    const path = (keep) => points.map((_, k) => piece(k, keep)).join("");
    add(svg, "path", { class: "curve beyond", d: path(() => true) });
    add(svg, "path", { class: "curve", d: path((k) => !beyond[k] && !beyond[k - 1]) });
  }
  add(svg, "line", {
    class: "here",
    x1: x(card.value),
    x2: x(card.value),
    y1: BOX.top,
    y2: BOX.bottom,
  });
  if (Number.isFinite(prediction))
    add(svg, "circle", { class: "here", cx: x(card.value), cy: y(prediction), r: 4 });
}
