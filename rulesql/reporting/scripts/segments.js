// The picture of the best chosen rule in each segment: a line through periods, or else a bar for each.

const MOST_SEGMENT_BARS = 10;
const PIXELS_PER_CHARACTER = 8;

function drawSegments(choice) {
  const { rules } = choice;
  const [best] = choice.rows;
  const found = best === undefined ? [] : rules.inEverySegment(best);
  const rows = found.filter((row) => Number.isFinite(rules.numbers.share[row]));
  const figure = byId("by-segment");
  figure.hidden = rows.length < 2;
  if (figure.hidden) {
    return;
  }
  const { heading, values, isSequence } = rules.segments;
  let explanation = `How often it holds. It is here for ${rows.length} of ${values.length} segments`;
  let picture;
  if (isSequence) {
    picture = periodLine(figure, rules, rows);
  } else {
    const { n_a } = rules.numbers;
    const largest = rows.toSorted((first, second) => n_a[second] - n_a[first]).slice(0, MOST_SEGMENT_BARS);
    picture = barChart(rules, largest, (row) => [isolated(rules.segmentOf(row))]);
    if (largest.length < rows.length) {
      explanation += "; these have the most baskets";
    }
  }
  figure.replaceChildren(
    caption([rules.text(best), ", by ", isolated(heading), "."], `${explanation}.`),
    picture,
  );
}

/** The line breaks at a period without the rule. */
function periodLine(figure, rules, rows) {
  const { share } = rules.numbers;
  const { heading, values } = rules.segments;
  const chart = new Chart(figure, {
    highest: Math.max(...rows.map((row) => share[row])),
    bottomName: heading,
    description: "How often the best rule holds in each period",
  });
  const position = (period) => (period + 0.5) / values.length;
  const labelWidth = PIXELS_PER_CHARACTER * (Math.max(values[0].length, values.at(-1).length) + 3);
  const step = Math.ceil((values.length * labelWidth) / (chart.x(1) - chart.x(0)));
  for (let period = 0; period < values.length; period += step) {
    chart.addBottomLabel(position(period), values[period]);
  }

  const inOrder = rows.toSorted((first, second) => rules.segment[first] - rules.segment[second]);
  const moves = inOrder.map((row, place) => {
    const isJoined = place > 0 && rules.segment[inOrder[place - 1]] === rules.segment[row] - 1;
    return `${isJoined ? "L" : "M"}${chart.x(position(rules.segment[row]))},${chart.y(share[row])}`;
  });
  chart.add(svg("path", { d: moves.join(" ") }));
  for (const row of inOrder) {
    const tooltip = `${rules.segmentOf(row)}: ${percent(share[row])}`;
    chart.addDot(position(rules.segment[row]), share[row], { radius: 3.5, kind: "strong", tooltip });
  }
  return chart.element;
}
