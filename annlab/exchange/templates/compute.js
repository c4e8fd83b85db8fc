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
    return (source, rows, variables) => {
      const result = variables[step.result];
      for (let row = 0; row < rows; row++) {
        for (let k = 0; k < columns.length; k++) {
          result[row * width + columns[k]] += step.share * source[row * columns.length + k];
        }
      }
      return result;
    };
  }

  function column(step) {
    return (source, rows, variables) => {
      const old = source.length / rows,
        width = Math.max(old, step.column + 1);
      const result = new Float64Array(rows * width);
      for (let row = 0; row < rows; row++) {
        const read = (name, k) => variables[name][(row * variables[name].length) / rows + k];
        const value = formulas[step.formula](read);
        result.set(source.subarray(row * old, (row + 1) * old), row * width);
        result[row * width + step.column] = Number.isFinite(value) ? value : NaN;
      }
      return result;
    };
  }

  const runs = data.steps.map((step) =>
    ("weights" in step ? layer : "share" in step ? share : "column" in step ? column : map)(step),
  );
  return (features) => {
    const rows = features.length / data.start.length;
    const variables = { features, total: new Float64Array(rows * data.targets.length) };
    data.steps.forEach(({ result, source }, place) => {
      variables[result] = runs[place](variables[source], rows, variables);
    });
    return variables.total;
  };
}

// The features after one input takes a value (a level's number for a category).
function moved(data, features, input, value) {
  const { place, levels } = input,
    next = features.slice();
  if (!levels.length) return follow(data.plans[place] ?? [], next, place, value);
  next.fill(0, place, place + levels.length);
  return follow(data.plans[place + value] ?? [], next, place + value, 1);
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
