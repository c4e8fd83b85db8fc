const POINTS = 33; // along a profile
const FRAME = 25; // milliseconds of computing before the page may answer the mouse again

function profiler(root, data, formulas) {
  const predict = predictor(data, formulas),
    targets = data.targets.length;
  const start = Float64Array.from(data.start);
  let features = start,
    prediction,
    axes,
    waiting = [],
    timer = 0;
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
  const open = data.inputs.filter((input) => "blank" in input);
  const lacks = (row, place) => open.some((o) => o.place === place && o.blank && o.blank === row[place]);
  const notes = [
    "Each curve moves one input and holds the others where they are set.",
    data.kept.length ? `Kept: ${data.kept.join("; ")}.` : "",
    data.together.length ? `These follow each other: ${data.together.join("; ")}.` : "",
    `Dashes mark inputs outside the training range${CONSTRAINTS.length ? " or the constraints" : ""}${data.outliers.length ? " or near an outlier" : ""}.`,
    open.length ? "A box may be emptied if training had blanks in that input." : "",
    data.simulated ? "This model was fitted to simulated data." : "",
  ];
  add(root, "p", { class: "profiler-note" }, notes.filter(Boolean).join(" "));
  const broken = (row) =>
    data.constraints.filter(
      (_, k) => !holds(CONSTRAINTS[k], row) && !CONSTRAINTS[k].places.some((p) => lacks(row, p)),
    );
  const board = add(root, "div", { class: "profiler-board" });
  const cards = data.inputs.map(makeCard);

  function makeCard(input) {
    const node = add(board, "div", { class: "profiler-card" }),
      card = { input, node };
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
        const atEnd = [min, max].find(
          (end) => Math.abs(end - card.slider.value) <= 1e-9 * (max - min),
        );
        move(card, atEnd ?? Math.min(Math.max(rounded, min), max));
      };
      card.box = add(controls, "input", { type: "number", step: "any", ...named });
    }
    card.box.oninput = () =>
      card.box.value === "" ? clear(card) : move(card, Number(card.box.value), card.box);
    card.charts = data.targets.map((name, target) => {
      if (targets > 1) add(node, "div", { class: "profiler-axis", title: name }, name);
      const viewBox = `0 0 ${BOX.width} ${BOX.height}`,
        about = `${name} against ${input.name}`;
      return add(node, "svg", {
        viewBox,
        role: "img",
        "aria-label": about,
        "data-colour": target % 4,
      });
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

  function clear(card) {
    if (!open.includes(card.input) || card.box.validity.badInput) return showPrediction();
    features = features.slice();
    features[card.input.place] = card.input.blank;
    origin = { card: null, features };
    refresh(card.box);
  }

  function refresh(typing) {
    for (const card of cards) {
      const { place, levels } = card.input;
      card.value = levels.length ? features.indexOf(1, place) - place : features[place];
      card.outside = !levels.length && !lacks(features, place) && outside(data, features, place);
      card.node.classList.toggle("profiler-outside", card.outside);
      if (card.slider) card.slider.value = card.value;
      const span = data.high[place] - data.low[place];
      if (card.box !== typing)
        card.box.value = levels.length ? card.value : shown(card.value, span, 1e5);
      if (card.box !== typing && lacks(features, place)) card.box.value = "";
    }
    prediction = predict(features);
    showPrediction();
    // Profiles that still wait stay first, so that all follow a drag however large the model is.
    waiting = [...new Set([...waiting, ...cards])];
    root.setAttribute("aria-busy", true);
    timer ||= setTimeout(work);
  }

  function showPrediction() {
    const named = (test) =>
      cards
        .filter(test)
        .map((card) => card.input.name)
        .join(", ");
    const empty = named(
        ({ box, input }) => box.value === "" && (box.validity.badInput || !open.includes(input)),
      ),
      beyond = named((card) => card.outside);
    outputs.forEach((output, target) => {
      const [least, most] = data.axes[target];
      output.dataset.value = empty ? "" : prediction[target];
      output.textContent = empty || Number.isNaN(prediction[target]) ? "–" : shown(prediction[target], most - least);
    });
    const doubts = [
      beyond && `Outside the training range: ${beyond}.`,
      ...broken(features).map((text) => `Does not hold: ${text}.`),
      Number.isNaN(prediction[0]) && "A formula of the model is undefined for these inputs.",
      ...outliersNear(data, features).map(({ text }) => `Near ${text}.`),
    ];
    warning.textContent = empty ? `Type a number for ${empty}.` : doubts.filter(Boolean).join(" ");
  }

  function trace(card) {
    const { input } = card,
      base = origin.card === card ? origin.features : features;
    const low = Math.min(data.low[input.place], card.value),
      high = Math.max(data.high[input.place], card.value);
    card.grid = input.levels.length
      ? input.levels.map((_, level) => level)
      : Array.from({ length: POINTS }, (_, k) => low + ((high - low) * k) / (POINTS - 1));
    const flat = new Float64Array(card.grid.length * features.length);
    card.beyond = card.grid.map((value, k) => {
      const row = moved(data, base, input, value);
      flat.set(row, k * row.length);
      const doubted = outliersNear(data, row).length + broken(row).length > 0;
      return doubted || row.some((_, place) => outside(data, row, place) && !lacks(row, place));
    });
    card.values = predict(flat);
  }

  // A target's profiles share one axis, so that their slopes can be compared.
  function axisOf(target) {
    let [least, most] = data.axes[target];
    for (const values of [prediction, ...cards.map((card) => card.values ?? [])]) {
      for (let k = target; k < values.length; k += targets) {
        if (Number.isFinite(values[k]))
          [least, most] = [Math.min(least, values[k]), Math.max(most, values[k])];
      }
    }
    // In whole steps, so that the axis stays still under small moves.
    const step =
      Math.max(data.axes[target][1] - data.axes[target][0], 1e-9 * Math.abs(most)) / 8 || 1;
    return [step * Math.floor(least / step - 0.2), step * Math.ceil(most / step + 0.2)];
  }

  function work() {
    const until = performance.now() + FRAME,
      traced = [],
      earlier = String(axes);
    do {
      traced.push(waiting.shift());
      trace(traced.at(-1));
    } while (waiting.length && performance.now() < until);
    axes = data.targets.map((_, target) => axisOf(target));
    for (const card of String(axes) === earlier ? traced : cards.filter((card) => card.values)) {
      card.charts.forEach((svg, target) =>
        drawChart(svg, card, target, targets, axes[target], prediction[target]),
      );
    }
    timer = waiting.length && setTimeout(work);
    root.setAttribute("aria-busy", waiting.length > 0);
  }

  refresh();
}
