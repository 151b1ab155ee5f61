// The picture of one item: what it leads to, and what leads to it.

const PARTNERS = 8;

function drawPartners(choice) {
  const figures = [];
  if (choice.item) {
    const name = choice.item.name;
    if (choice.side !== "consequent") {
      figures.push(...partnerFigure(choice, "antecedent", ["What ", isolated(name), " leads to"]));
    }
    if (choice.side !== "antecedent") {
      figures.push(...partnerFigure(choice, "consequent", ["What leads to ", isolated(name)]));
    }
  }
  byId("partners").replaceChildren(...figures);
}

/** A figure of the best rules with the chosen item on `side`, or none. Pairs come first. */
function partnerFigure(choice, side, heading) {
  const { rules, item } = choice;
  const onSide = choice.rows.filter((row) => rules[side].of(row).includes(item.code));
  const pairs = onSide.filter(
    (row) => rules.antecedent.of(row).length + rules.consequent.of(row).length === 2,
  );
  const rows = firstDistinct(rules, pairs.concat(onSide));
  if (rows.length === 0) {
    return [];
  }
  const bars = barChart(rules, rows, (row) => partnerLabel(choice, side, row));
  const explanation =
    side === "antecedent"
      ? ["Of the baskets with ", isolated(item.name), ", the share that lead to each."]
      : ["Of the baskets with each, the share that lead to ", isolated(item.name), "."];
  const words = caption([...heading, ...choice.where(), "."], ...explanation, " The mark is what is usual.");
  return [html("figure", {}, words, bars)];
}

/** The first rules, each in the segment where it is best. */
function firstDistinct(rules, rows) {
  const firstRows = new Map();
  for (const row of rows) {
    if (firstRows.size < PARTNERS && !firstRows.has(rules.key(row))) {
      firstRows.set(rules.key(row), row);
    }
  }
  return Array.from(firstRows.values());
}

function partnerLabel(choice, side, row) {
  const { rules, item } = choice;
  const otherSide = side === "antecedent" ? "consequent" : "antecedent";
  const label = sideButtons(rules.itemsOf(otherSide, row));
  const companions = rules.itemsOf(side, row).filter((each) => each !== item);
  if (companions.length > 0) {
    label.push(" with ", ...sideButtons(companions));
  }
  if (choice.segment === null) {
    label.push(" ", html("small", {}, isolated(rules.segments.heading), " ", isolated(rules.segmentOf(row))));
  }
  return label;
}
