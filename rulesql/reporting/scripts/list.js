// The table of the chosen rules. Its columns are the fields of rules/fields.py.

const FIRST_ROWS = 20;
const MORE_ROWS = 100;

const NUMBER_FORMATS = {
  share: percent,
  times: timesAsOften,
  whole: wholeNumber,
  score: roundNumber,
  number: amount,
};

class RuleList {
  constructor(rules) {
    this.rules = rules;
    this.table = byId("rules");
    this.sort = { field: null, direction: null };
    this.segmentField = {
      heading: rules.segments.heading,
      name: rules.segments.heading,
      kind: "text",
      meaning: "",
      values: rules.segment,
      texts: rules.segments.values,
    };
    byId("technical").addEventListener("change", () => this.show(this.choice));
    byId("more").addEventListener("click", () => this.addRows(MORE_ROWS));
  }

  show(choice) {
    this.choice = choice;
    const isTechnical = byId("technical").checked;
    this.fields = this.rules.fields.filter((field) => isTechnical || !field.isTechnical);
    if (choice.segment === null) {
      this.fields.unshift(this.segmentField);
    }
    if (!this.fields.includes(this.sort.field)) {
      this.sort = { field: null, direction: null };
    }
    byId("summary").replaceChildren(...choice.summary());
    this.table.parentElement.hidden = choice.rows.length === 0;
    this.table.tHead.replaceChildren(
      html("tr", {}, ...this.fields.map((field) => this.header(field, isTechnical))),
    );
    this.startAgain();
  }

  header(field, isTechnical) {
    const button = html("button", { title: field.meaning }, isolated(field.heading));
    if (isTechnical && field.name !== field.heading) {
      button.append(html("small", {}, field.name));
    }
    button.addEventListener("click", () => this.sortBy(field));
    return html("th", { scope: "col", class: cellClass(field) }, button);
  }

  sortBy(field) {
    const current = field === this.sort.field ? this.sort.direction : null;
    const direction = nextDirection(current, isNumeric(field));
    this.sort = { field: direction ? field : null, direction };
    this.startAgain();
    this.table.tHead.scrollIntoView({ block: "nearest" });
  }

  /** Put the rows in order, and show the first ones. */
  startAgain() {
    const { field, direction } = this.sort;
    this.rows = this.choice.rows;
    if (field) {
      const keyed = this.rows.map((row) => ({ row, key: this.valueOf(field, row) }));
      keyed.sort((first, second) => compareValues(first.key, second.key, direction));
      this.rows = keyed.map(({ row }) => row);
    }
    this.table.querySelectorAll("th").forEach((header, position) => {
      header.ariaSort = this.fields[position] === field ? direction : null;
    });
    this.table.tBodies[0].replaceChildren();
    this.addRows(FIRST_ROWS);
  }

  addRows(count) {
    const body = this.table.tBodies[0];
    for (const row of this.rows.slice(body.rows.length, body.rows.length + count)) {
      const cells = this.fields.map((field) =>
        html("td", { class: cellClass(field), "data-heading": field.heading }, ...this.contentOf(field, row)),
      );
      body.append(html("tr", {}, ...cells));
    }
    const left = this.rows.length - body.rows.length;
    byId("more").hidden = left === 0;
    byId("more").textContent = `${wholeNumber(left)} more`;
  }

  /** The number or text that a cell sorts by. */
  valueOf(field, row) {
    if (field.kind === "items") {
      const items = this.rules.itemsOf(field.key, row);
      return items.map((item) => item.name).join(" ");
    }
    if (field.kind === "text") {
      return field.texts[field.values[row]];
    }
    return (field.values ?? this.rules.numbers[field.key])[row];
  }

  contentOf(field, row) {
    const value = this.valueOf(field, row);
    switch (field.kind) {
      case "items":
        return sideButtons(this.rules.itemsOf(field.key, row));
      case "text":
        return [isolated(value)];
      case "bar":
        return [shareBar(this.rules, row), html("span", {}, percent(value))];
      case "examples":
        return [this.rules.examples(row)];
      case "evidence":
        return [
          html("small", {}, this.rules.mayBeChance[row] ? "may be chance " : ""),
          withDecimals(value, 1),
        ];
      default:
        return [NUMBER_FORMATS[field.kind](value)];
    }
  }
}

function isNumeric(field) {
  return field.kind !== "items" && field.kind !== "text";
}

function cellClass(field) {
  if (field.kind === "items") {
    return field.key;
  }
  return isNumeric(field) ? "number" : "text";
}
