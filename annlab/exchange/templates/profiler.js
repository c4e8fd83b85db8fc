const POINTS = 33; // along a profile
const FRAME = 25; // milliseconds of computing before the page may answer the mouse again

function profiler(root, data, formulas) {
  const arrays = data.arrays.map(numbers),
    targets = data.targets.length;
  const predict = predictor(data, formulas, arrays),
    doubtsOf = judge(data, arrays[data.anchors]);
  const start = Float64Array.from(data.start);
  let features = start,
    typed = [], // the places whose values stay while other parts of a mixture are set
    results,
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
    return { value: add(box, "output"), interval: add(box, "span", { class: "profiler-interval" }) };
  });
  const warning = add(head, "div", { class: "profiler-warning", role: "status" });
  const buttons = add(head, "div", { class: "profiler-buttons" });
  const presets = JSON.parse(root.querySelector("[data-presets]").dataset.presets);
  if (presets.length)
    add(buttons, "button", { type: "button" }, `Set to ${presets[0][0]}`).onclick = () => set(presets[0][1]);
  if (presets.length > 1) {
    const list = add(buttons, "select", { "aria-label": "Set to", autocomplete: "off" });
    add(list, "option", { value: "", hidden: "" }, "Set to…");
    presets.forEach(([name], k) => add(list, "option", { value: k }, name));
    list.onchange = () => (set(presets[list.value][1]), (list.value = ""));
  }
  add(buttons, "button", { type: "button" }, "Reset").onclick = () => set(start);
  const open = data.inputs.filter((input) => "blank" in input);
  const lacks = (row, { blank, place }) => !!blank && blank === row[place];
  const notes = [
    "Each curve moves one input and holds the others where they are set.",
    data.interval ? "Its band is the 95% interval for a new measurement." : "",
    `Dashes mark inputs outside the domain${data.outliers.length ? " or near an outlier" : ""}.`,
    data.kept.length ? `Kept: ${data.kept.join("; ")}.` : "",
    data.mixture ? "Typed parts of a mixture stay, and the others fill the rest." : "",
    data.together.length ? `These follow each other: ${data.together.join("; ")}.` : "",
    open.length ? "A box may be emptied if training had blanks in that input." : "",
    data.simulated ? "This model was fitted to simulated data." : "",
  ];
  add(root, "p", { class: "profiler-note" }, notes.filter(Boolean).join(" "));
  const board = add(root, "div", { class: "profiler-board" });
  const cards = data.inputs.map(makeCard);

  function makeCard(input) {
    const node = add(board, "div", { class: "profiler-card" }),
      card = { input, node };
    // Else Back would fill the boxes in, and tell no script of it.
    const named = { "aria-label": input.label, autocomplete: "off" };
    add(node, "div", { class: "profiler-name", title: input.name }, input.label);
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
      card.box.onkeydown = (event) => nudge(card, event);
    }
    card.box.oninput = () =>
      card.box.value === "" ? clear(card) : move(card, Number(card.box.value), card.box);
    card.charts = data.targets.map((name, target) => {
      if (targets > 1) add(node, "div", { class: "profiler-axis", title: name }, name);
      const viewBox = `0 0 ${BOX.width} ${BOX.height}`,
        about = `${name} against ${input.label}`;
      return add(node, "svg", {
        viewBox,
        role: "img",
        "aria-label": about,
        "data-colour": target % 4,
      });
    });
    return card;
  }

  function set(values, kept = []) {
    typed = kept;
    origin = { card: null, features: (features = Float64Array.from(values)) };
    refresh();
  }

  function move(card, value, typing) {
    if (origin.card !== card) origin = { card, features };
    const { place } = card.input;
    features = moved(data, origin.features, card.input, value, { places: typed, firm: !!typing });
    typed = typed.filter((k) => k !== place && features[k] === origin.features[k]);
    if (typing && card.slider) typed.push(place);
    refresh(typing);
  }

  // An arrow key goes a round hundredth of the range or so, and no further than its ends.
  function nudge(card, event) {
    const way = { ArrowUp: 1, ArrowDown: -1 }[event.key],
      { place } = card.input;
    if (!way) return;
    event.preventDefault();
    const [low, high] = [data.low[place], data.high[place]];
    const step = high > low ? 10 ** Math.round(Math.log10((high - low) / 100)) : 0;
    const next = Number(shown(card.value + way * step, high - low, 1e5));
    move(card, Math.min(Math.max(next, Math.min(low, card.value)), Math.max(high, card.value)));
  }

  function clear(card) {
    if (!open.includes(card.input) || card.box.validity.badInput) return showPrediction();
    features = features.slice();
    features[card.input.place] = card.input.blank;
    typed = typed.filter((place) => place !== card.input.place);
    origin = { card: null, features };
    refresh(card.box);
  }

  function refresh(typing) {
    for (const card of cards) {
      const { place, levels } = card.input;
      card.value = levels.length ? features.indexOf(1, place) - place : features[place];
      card.outside = !levels.length && outside(data, features, place);
      card.node.classList.toggle("profiler-outside", card.outside);
      if (card.slider) card.slider.value = card.value;
      const span = data.high[place] - data.low[place];
      card.box.classList.toggle("profiler-typed", data.mixture && typed.includes(place));
      if (card.box === typing) continue;
      if (lacks(features, card.input)) card.box.value = "";
      else card.box.value = levels.length || typed.includes(place) ? card.value : shown(card.value, span, 1e5);
    }
    results = predict(features);
    showPrediction();
    // Profiles that still wait stay first, so that all follow a drag however large the model is.
    waiting = [...new Set([...waiting, ...cards])];
    root.setAttribute("aria-busy", true);
    timer ||= setTimeout(work);
  }

  function showPrediction() {
    const empty = cards
      .filter(({ box, input }) => box.value === "" && (box.validity.badInput || !open.includes(input)))
      .map((card) => card.input.label)
      .join(", ");
    const { total, low, high, unsure } = results;
    outputs.forEach(({ value, interval }, target) => {
      const text = (values) => aligned(values[target], data.axes[target][1] - data.axes[target][0]);
      const known = !empty && !Number.isNaN(total[target]),
        sure = known && data.interval && !unsure[target];
      value.dataset.value = empty ? "" : total[target];
      [value.dataset.low, value.dataset.high] = sure ? [low[target], high[target]] : ["", ""];
      value.textContent = known ? text(total) : "–";
      interval.textContent = sure ? `95%: ${text(low)} to ${text(high)}` : data.interval ? "no interval" : "";
    });
    const estimated = open.some((input) => lacks(features, input) && !absent(input, features));
    const doubts = [
      ...doubtsOf(features),
      Number.isNaN(total[0]) && "A formula of the model is undefined for these inputs.",
      ...outliersNear(data, features).map(({ text }) => `Near ${text}.`),
      estimated && data.interval && "An empty input is estimated; annlab predict gives the interval.",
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
      const row = moved(data, base, input, value, { places: typed });
      flat.set(row, k * row.length);
      return outliersNear(data, row).length + doubtsOf(row).length > 0;
    });
    const { total, low: lower, high: upper, unsure } = predict(flat);
    card.results = { total, low: lower, high: upper, unsure };
  }

  // A target's profiles share one axis, so that their slopes can be compared.
  function axisOf(target) {
    let [least, most] = data.axes[target];
    // A band widens without limit outside the domain, so there it may be cut off.
    for (const { results: own, beyond } of [{ results, beyond: [true] }, ...cards.filter((card) => card.results)]) {
      beyond.forEach((far, k) => {
        for (const values of far || !data.interval ? [own.total] : [own.low, own.high]) {
          const value = values[k * targets + target];
          if (Number.isFinite(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
        }
      });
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
    for (const card of String(axes) === earlier ? traced : cards.filter((card) => card.results)) {
      card.charts.forEach((svg, target) =>
        drawChart(svg, card, target, targets, axes[target], results.total[target]),
      );
    }
    timer = waiting.length && setTimeout(work);
    root.setAttribute("aria-busy", waiting.length > 0);
  }

  // The inputs are kept with the page's place in the history, so that Back returns to them.
  const key = JSON.stringify([data.inputs, data.start]);
  const remember = () => history.replaceState({ ...history.state, [key]: [features, typed] }, "");
  for (const name of ["change", "click", "focusout"]) root.addEventListener(name, remember);
  addEventListener("hashchange", remember);
  set(...(history.state?.[key] ?? [start]));
}
