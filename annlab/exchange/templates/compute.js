// An array of the page's, which is numbers or places among its distinct numbers.
function numbers([values, places]) {
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;
  const distinct = new Float64Array(bytes(values));
  return places ? Float64Array.from(new Uint16Array(bytes(places)), (k) => distinct[k]) : distinct;
}

// A function from features (rows x features, flat) to the steps' variables (rows x width, flat).
function predictor(data, formulas, arrays) {
  function layer(step) {
    const weights = arrays[step.weights],
      biases = arrays[step.biases];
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

  function distance(step) {
    const centres = arrays[step.centres],
      stretch = arrays[step.stretch];
    const width = stretch.length,
      units = centres.length / width;
    return (source, rows) => {
      const result = new Float64Array(rows * units);
      for (let row = 0; row < rows; row++) {
        for (let unit = 0; unit < units; unit++) {
          let sum = 0;
          for (let k = 0; k < width; k++) {
            const gap = (source[row * width + k] - centres[unit * width + k]) * stretch[k];
            sum += gap * gap;
          }
          result[row * units + unit] = Math.sqrt(sum);
        }
      }
      return result;
    };
  }

  function map(step) {
    const formula = formulas[step.formula],
      constants = step.with.map((place) => arrays[place]);
    return (source, rows, variables) => {
      const result = step.source === step.result ? source : source.slice();
      const others = step.others.map((name) => variables[name]),
        width = source.length / rows;
      const columns = (step.columns ??= Array.from({ length: width }, (_, k) => k));
      for (let start = 0; start < source.length; start += width) {
        for (let k = 0; k < columns.length; k++) {
          const at = start + columns[k];
          result[at] = formula(source[at], constants, k, others, at);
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

  const kinds = { layer, distance, map, share, column };
  const runs = data.steps.map((step) => kinds[step.kind](step));
  return (features) => {
    const rows = features.length / data.start.length;
    const variables = { features, total: new Float64Array(rows * data.targets.length) };
    data.steps.forEach(({ result, source }, place) => {
      variables[result] = runs[place](variables[source], rows, variables);
    });
    return variables;
  };
}

// The features after one input takes a value (a level's number for a category).
function moved(data, features, input, value, pins) {
  const { place, levels } = input,
    next = features.slice();
  if (!levels.length) return follow(data.plans[place] ?? [], next, place, value, pins);
  next.fill(0, place, place + levels.length);
  return follow(data.plans[place + value] ?? [], next, place + value, 1, pins);
}
