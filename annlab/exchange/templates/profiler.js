const POINTS = 33; // along a profile
const FRAME = 25; // milliseconds of computing before the page may answer the mouse again
const BOX = { width: 220, height: 128, left: 44, right: 212, top: 8, bottom: 108 };

function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const node = drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}
// The namespace is asked of the parser, so that the page holds no web address.
const SVG = Object.assign(document.createElement("div"), { innerHTML: "<svg></svg>" }).firstChild.namespaceURI;

// A number with enough digits to tell apart `parts` steps of `span`.
function shown(value, span, parts = 1000) {
  if (!Number.isFinite(value)) return "no value";
  const step = Math.floor(Math.log10((span || Math.abs(value) || 1) / parts));
  const digits = Math.floor(Math.log10(Math.abs(value))) - step + 1;
  const rounded = digits < 1 ? 0 : Number(value.toPrecision(Math.min(digits, 15)));
  return rounded && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e7) ? rounded.toExponential() : String(rounded);
}

// Round values between low and high, about `count` of them.
function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.75 * rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

function drawChart(svg, card, target, targets, [least, most], prediction) {
  const { input, grid, values, beyond } = card, levels = input.levels;
  const [low, high] = levels.length ? [-0.5, levels.length - 0.5] : [grid[0], grid.at(-1)];
  const x = (value) => BOX.left + (BOX.right - BOX.left) * (high > low ? (value - low) / (high - low) : 0.5);
  const y = (value) => BOX.bottom - ((BOX.bottom - BOX.top) * (value - least)) / (most - least);
  const label = (at, text) => add(svg, "text", { x: x(at), y: BOX.height - 6, "text-anchor": "middle" }, text);
  svg.replaceChildren();
  for (const tick of ticks(least, most, 4)) {
    add(svg, "line", { class: "rule", x1: BOX.left, x2: BOX.right, y1: y(tick), y2: y(tick) });
    add(svg, "text", { x: BOX.left - 4, y: y(tick) + 3, "text-anchor": "end" }, shown(tick, most - least));
  }
  const points = grid.map((at, k) => [x(at), y(values[k * targets + target])]);
  if (levels.length) {
    const room = Math.floor(30 / levels.length);
    points.forEach(([cx, cy], k) => {
      add(add(svg, "circle", { class: "level", cx, cy, r: 3 }), "title", {}, levels[k]);
      const letters = [...levels[k]];
      if (room > 2) label(k, letters.length > room ? letters.slice(0, room - 1).join("") + "…" : levels[k]);
    });
  } else {
    for (const tick of high > low ? ticks(low, high, 4) : [low]) label(tick, shown(tick, high - low));
    const path = (keep) => points.map((point, k) => (k && keep(k) ? "L" : "M") + point).join("");
    add(svg, "path", { class: "curve beyond", d: path(() => true) });
    add(svg, "path", { class: "curve", d: path((k) => !beyond[k] && !beyond[k - 1]) });
  }
  add(svg, "line", { class: "here", x1: x(card.value), x2: x(card.value), y1: BOX.top, y2: BOX.bottom });
  add(svg, "circle", { class: "here", cx: x(card.value), cy: y(prediction), r: 4 });
}

function profiler(root, data, formulas) {
  const predict = predictor(data, formulas), targets = data.targets.length;
  const start = Float64Array.from(data.start);
  for (const { parts, total, slack } of data.mixtures) {
    if (Math.abs(parts.reduce((sum, part) => sum + start[part], -total)) > slack) fill(start, parts, total);
  }
  let features = start, prediction, axes, waiting = [], timer = 0;
  // While one control is in use, every move starts from here. Else a fraction that passes through
  // 1 would wipe out the proportions of the others.
  let origin = { card: null, features };

  const head = add(root, "div", { class: "profiler-head" });
  const outputs = data.targets.map((name) => {
    const box = add(head, "div", { class: "profiler-target" });
    add(box, "span", {}, name);
    return add(box, "output");
  });
  const warning = add(head, "div", { class: "profiler-warning", role: "status" });
  add(head, "button", { type: "button" }, "Reset").onclick = reset;
  const notes = [
    "Each curve moves one input and holds the others where they are set.",
    data.relations.length ? `As in the data, ${data.relations.join("; ")}: those inputs move together.` : "",
    "Dashes mark inputs outside the training range.",
    data.simulated ? "This model was fitted to simulated data." : "",
  ];
  add(root, "p", { class: "profiler-note" }, notes.filter(Boolean).join(" "));
  const board = add(root, "div", { class: "profiler-board" });
  const cards = data.inputs.map(makeCard);

  function makeCard(input) {
    const node = add(board, "div", { class: "profiler-card" }), card = { input, node };
    const named = { "aria-label": input.name };
    add(node, "div", { class: "profiler-name", title: input.name }, input.name);
    const controls = add(node, "div", { class: "profiler-controls" });
    if (input.levels.length) {
      card.box = add(controls, "select", named);
      input.levels.forEach((level, k) => add(card.box, "option", { value: k }, level));
    } else {
      const [min, max] = [data.low[input.place], data.high[input.place]];
      card.slider = add(controls, "input", { type: "range", min, max, step: "any", ...named });
      card.slider.oninput = () => {
        const rounded = Number(shown(card.slider.valueAsNumber, max - min, 200));
        const atEnd = [min, max].find((end) => Math.abs(end - card.slider.value) <= 1e-9 * (max - min));
        move(card, atEnd ?? Math.min(Math.max(rounded, min), max));
      };
      card.box = add(controls, "input", { type: "number", step: "any", ...named });
    }
    card.box.oninput = () => (card.box.value === "" ? showPrediction() : move(card, Number(card.box.value), card.box));
    card.charts = data.targets.map((name, target) => {
      if (targets > 1) add(node, "div", { class: "profiler-axis", title: name }, name);
      const viewBox = `0 0 ${BOX.width} ${BOX.height}`, about = `${name} against ${input.name}`;
      return add(node, "svg", { viewBox, role: "img", "aria-label": about, "data-colour": target % 4 });
    });
    return card;
  }

  function reset() {
    origin = { card: null, features: (features = start) };
    refresh();
  }

  function move(card, value, typing) {
    if (origin.card !== card) origin = { card, features };
    features = moved(data, origin.features, card.input, value);
    refresh(typing);
  }

  function refresh(typing) {
    for (const card of cards) {
      const { place, levels } = card.input;
      card.value = levels.length ? features.indexOf(1, place) - place : features[place];
      card.outside = !levels.length && outside(data, features, place);
      card.node.classList.toggle("profiler-outside", card.outside);
      if (card.slider) card.slider.value = card.value;
      const span = data.high[place] - data.low[place];
      if (card.box !== typing) card.box.value = levels.length ? card.value : shown(card.value, span, 1e5);
    }
    prediction = predict(features);
    showPrediction();
    // Profiles that still wait stay first, so that all follow a drag however large the model is.
    waiting = [...new Set([...waiting, ...cards])];
    root.setAttribute("aria-busy", true);
    timer ||= setTimeout(work);
  }

  function showPrediction() {
    const named = (test) => cards.filter(test).map((card) => card.input.name).join(", ");
    const empty = named((card) => card.box.value === ""), beyond = named((card) => card.outside);
    outputs.forEach((output, target) => {
      const [least, most] = data.axes[target];
      output.dataset.value = empty ? "" : prediction[target];
      output.textContent = empty ? "–" : shown(prediction[target], most - least);
    });
    warning.textContent = empty ? `Type a number for ${empty}.` : beyond && `Outside the training range: ${beyond}.`;
  }

  function trace(card) {
    const { input } = card, base = origin.card === card ? origin.features : features;
    const low = Math.min(data.low[input.place], card.value), high = Math.max(data.high[input.place], card.value);
    card.grid = input.levels.length
      ? input.levels.map((_, level) => level)
      : Array.from({ length: POINTS }, (_, k) => low + ((high - low) * k) / (POINTS - 1));
    const flat = new Float64Array(card.grid.length * features.length);
    card.beyond = card.grid.map((value, k) => {
      const row = moved(data, base, input, value);
      flat.set(row, k * row.length);
      return row.some((_, place) => outside(data, row, place));
    });
    card.values = predict(flat);
  }

  // A target's profiles share one axis, so that their slopes can be compared.
  function axisOf(target) {
    let [least, most] = data.axes[target];
    for (const values of [prediction, ...cards.map((card) => card.values ?? [])]) {
      for (let k = target; k < values.length; k += targets) {
        if (Number.isFinite(values[k])) [least, most] = [Math.min(least, values[k]), Math.max(most, values[k])];
      }
    }
    // In whole steps, so that the axis stays still under small moves.
    const step = Math.max(data.axes[target][1] - data.axes[target][0], 1e-9 * Math.abs(most)) / 8 || 1;
    return [step * Math.floor(least / step - 0.2), step * Math.ceil(most / step + 0.2)];
  }

  function work() {
    const until = performance.now() + FRAME, traced = [], earlier = String(axes);
    do {
      traced.push(waiting.shift());
      trace(traced.at(-1));
    } while (waiting.length && performance.now() < until);
    axes = data.targets.map((_, target) => axisOf(target));
    for (const card of String(axes) === earlier ? traced : cards.filter((card) => card.values)) {
      card.charts.forEach((svg, target) => drawChart(svg, card, target, targets, axes[target], prediction[target]));
    }
    timer = waiting.length && setTimeout(work);
    root.setAttribute("aria-busy", waiting.length > 0);
  }

  refresh();
}
