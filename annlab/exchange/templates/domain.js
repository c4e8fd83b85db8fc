// Whether a feature is outside its training range.
function outside(data, row, place) {
  const low = data.low[place],
    high = data.high[place];
  const slack = 1e-9 * Math.max(Math.abs(low), Math.abs(high));
  return row[place] < low - slack || row[place] > high + slack;
}

// The outliers in whose regions the features lie.
function outliersNear(data, row) {
  return data.outliers.filter(({ at, reach: [below, above] }) =>
    row.every((value, k) => at[k] - value < below[k] && value - at[k] < above[k]),
  );
}

// Whether an input does not apply to a row, as another input shows.
const absent = (input, row) => input.causes?.every((place) => !row[place]) ?? false;

// A function from a row to the reasons why it is outside the domain. It follows `Model.in_domain`.
function judge(data, anchors) {
  const { low, high, scale, inputs } = data,
    width = low.length;
  const names = (test) => inputs.filter(test).map((input) => input.label).join(", ");

  function nearest(row, gaps) {
    let found = { squares: Infinity, start: 0 };
    for (let start = 0; start < anchors.length; start += width) {
      let squares = 0;
      for (let k = 0; k < width && squares < found.squares; k++)
        if (!gaps[k]) squares += ((row[k] - anchors[start + k]) / scale[k]) ** 2;
      if (squares < found.squares) found = { squares, start };
    }
    return found;
  }

  // With its blanks filled as favours it most: from the nearest training row.
  function completed(given) {
    const row = given.slice(),
      gaps = low.map(() => false);
    for (const input of inputs)
      gaps[input.place] = !!input.blank && input.blank === row[input.place] && !absent(input, row);
    if (!gaps.includes(true)) return row;
    const { start } = nearest(row, gaps);
    gaps.forEach((gap, k) => gap && (row[k] = anchors[start + k]));
    if (data.binding.some((number) => CONSTRAINTS[number].places.some((k) => gaps[k])))
      STEPS.Restore({ constraints: data.binding, movable: gaps, limits: [low, high] }, null, row);
    return row;
  }

  function far(row) {
    const span = (k) => high[k] - low[k] || 1;
    const squares = sum(row, (value, k) => ((value - (low[k] + high[k]) / 2) / span(k)) ** 2);
    const astray = ({ direction, limits: [least, greatest] }) => {
      const across = sum(direction, (rate, k) => rate * row[k]);
      return across < least || across > greatest;
    };
    return (
      Math.sqrt(squares) > (data.sphere ?? Infinity) ||
      data.bands.some(astray) ||
      Math.sqrt(nearest(row, low.map(() => false)).squares) > data.radius
    );
  }

  return (given) => {
    const row = completed(given);
    const beyond = names(({ place }) => outside(data, row, place));
    const needless = names(
      (input) =>
        absent(input, row) &&
        Math.abs(row[input.place] - input.typical) > 1e-8 * Math.abs(input.typical) + 1e-50,
    );
    const reasons = [
      beyond && `Outside the training range: ${beyond}.`,
      ...data.constraints.map((text, k) => !holds(CONSTRAINTS[k], row) && `Does not hold: ${text}.`),
      needless && `Leave empty what does not apply here: ${needless}.`,
    ].filter(Boolean);
    return reasons.length || !far(row)
      ? reasons
      : ["Outside the domain: no training row is near this combination of inputs."];
  };
}
