// A function from features (rows x features, flat) to predictions (rows x targets, flat).
function predictor(data, formulas) {
  const numbers = (text) =>
    new Float64Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);

  function layer(step) {
    const weights = numbers(step.weights),
      biases = numbers(step.biases);
    const units = biases.length,
      width = weights.length / units;
    return (source, rows) => {
      const result = new Float64Array(rows * units);
      for (let row = 0; row < rows; row++) {
        for (let unit = 0; unit < units; unit++) {
          let sum = biases[unit];
          for (let k = 0; k < width; k++)
            sum += source[row * width + k] * weights[unit * width + k];
          result[row * units + unit] = sum;
        }
      }
      return result;
    };
  }

  function map(step) {
    const formula = formulas[step.formula],
      constants = step.with.map(numbers);
    const columns = step.columns;
    return (source, rows) => {
      const result = step.source === step.result ? source : source.slice();
      for (let start = 0; start < source.length; start += source.length / rows) {
        for (let k = 0; k < columns.length; k++) {
          result[start + columns[k]] = formula(source[start + columns[k]], constants, k);
        }
      }
      return result;
    };
  }

  function share(step) {
    const columns = step.columns,
      width = data.targets.length;
    return (source, rows, result) => {
      for (let row = 0; row < rows; row++) {
        for (let k = 0; k < columns.length; k++) {
          result[row * width + columns[k]] += step.share * source[row * columns.length + k];
        }
      }
      return result;
    };
  }

  const runs = data.steps.map((step) =>
    ("weights" in step ? layer : "share" in step ? share : map)(step),
  );
  return (features) => {
    const rows = features.length / data.start.length;
    const variables = { features, total: new Float64Array(rows * data.targets.length) };
    data.steps.forEach(({ result, source }, place) => {
      variables[result] = runs[place](variables[source], rows, variables[result]);
    });
    return variables.total;
  };
}

// The features after one input takes a value (a level's number for a category).
function moved(data, features, input, value) {
  const next = features.slice(),
    place = input.place;
  if (input.levels.length) {
    input.levels.forEach((_, level) => (next[place + level] = level === value ? 1 : 0));
    return next;
  }
  data.directions[place]?.forEach(
    (rate, other) => (next[other] += rate * (value - features[place])),
  );
  next[place] = value;
  for (const { parts, total } of data.mixtures) {
    if (parts.includes(place))
      fill(
        next,
        parts.filter((part) => part !== place),
        total - value,
      );
  }
  for (const formula of data.computed) if (formula.subject === place) solve(formula, next, data);
  for (const formula of data.computed) {
    if (formula.subject !== place) next[formula.subject] = computed(formula, next);
  }
  return next;
}

// What a computed input, such as a ratio, should be. A share of nothing is zero.
function computed({ sums, powers, factor, base }, features) {
  const term = (weights) => weights.reduce((sum, weight, k) => sum + weight * features[k], 0);
  const product = sums.reduce((product, sum, k) => product * term(sum) ** powers[k], factor);
  const value = base ? Math.log(product) / Math.log(base) : product;
  return Number.isFinite(value) ? value : 0;
}

// Scales the formula's first term, such as a ratio's numerator, until it gives the subject's value.
function solve(formula, features, data) {
  const parts = formula.sums[0].flatMap((weight, k) => (weight ? [k] : []));
  const shares = parts.map((k) => (parts.some((j) => features[j]) ? features[k] : data.high[k]));
  let [low, high] = [-40, 40]; // the logarithm of the scale
  while (high - low > 1e-13) {
    const middle = (low + high) / 2;
    parts.forEach((k, index) => (features[k] = shares[index] * Math.exp(middle)));
    const excess = computed(formula, features) - features[formula.subject];
    [low, high] = excess * formula.powers[0] > 0 ? [low, middle] : [middle, high];
  }
  if (low === -40) parts.forEach((k) => (features[k] = 0));
}

// Makes the parts sum to `total` in their present proportions, or equally if all are zero.
function fill(features, parts, total) {
  const sum = parts.reduce((sum, part) => sum + features[part], 0);
  for (const part of parts)
    features[part] = total * (sum ? features[part] / sum : 1 / parts.length);
}

// Whether a feature is outside its training range.
function outside(data, features, place) {
  const low = data.low[place],
    high = data.high[place];
  const slack = 1e-9 * Math.max(Math.abs(low), Math.abs(high));
  return features[place] < low - slack || features[place] > high + slack;
}

// The outliers in whose regions the features lie.
function outliersNear(data, features) {
  return data.outliers.filter(({ at, reach: [below, above] }) =>
    features.every((value, k) => at[k] - value < below[k] && value - at[k] < above[k]),
  );
}
