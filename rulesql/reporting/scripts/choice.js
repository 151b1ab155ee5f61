// What the reader has chosen, and the rules that answer it.

const SUGGESTIONS = 12;

/** Finds items by their names and ids. */
class ItemIndex {
  constructor(rules) {
    this.items = rules.items;
    this.texts = null; // made for the first search, so that the page opens sooner
  }

  /** The items that hold every word of a query, and those that it names in full or by their column. */
  find(query) {
    this.texts ??= this.items.map((item) => folded(`${item.name}\n${item.id}`));
    const holdsWords = holdsWordsOf(query);
    const matches = this.items.filter((item) => holdsWords(this.texts[item.code]));
    let named = matches.filter((item) => item.name === query);
    const wanted = folded(query.trim());
    if (named.length === 0) {
      named = matches.filter((item) => folded(item.name.trim()) === wanted || folded(item.id) === wanted);
    }
    if (named.length === 0) {
      named = matches.filter((item) => folded(item.id).startsWith(`${wanted}=`));
    }
    return { matches, named };
  }
}

/**
 * A segment (a number, or null for all), a query, and a side ("antecedent", "consequent" or "either").
 * A query that is an item's whole name chooses that item alone: "ham" is not "hamburger meat".
 * A column's name chooses that column's items: "age" is not "role=manager".
 */
class Choice {
  constructor(rules, index, { segment, query, side, top }) {
    this.rules = rules;
    this.segment = segment;
    this.query = query;
    this.side = side;
    const { matches, named } = query ? index.find(query) : { matches: [], named: [] };
    this.item = named.length === 1 ? named[0] : null;
    this.otherMatches = matches.filter((item) => item !== this.item);

    const rows = this.findRows(named.length > 0 ? named : matches);
    this.found = rows.length;
    this.rows = query ? rows : rows.slice(0, top);
  }

  findRows(items) {
    const { rules } = this;
    const codes = new Set(items.map((item) => item.code));
    const sides = this.side === "either" ? [rules.antecedent, rules.consequent] : [rules[this.side]];
    const rows = [];
    for (let row = 0; row < rules.size; row++) {
      const isInSegment = this.segment === null || rules.segment[row] === this.segment;
      if (isInSegment && (!this.query || sides.some((side) => side.holdsAny(row, codes)))) {
        rows.push(row);
      }
    }
    return rows;
  }

  /** Items to offer: the other matches of the query, or else those of the first rules. */
  suggestions() {
    if (this.query) {
      const shortestFirst = this.otherMatches.toSorted(
        (first, second) => first.name.length - second.name.length,
      );
      return shortestFirst.slice(0, SUGGESTIONS);
    }
    const items = this.rows.slice(0, 100).flatMap((row) => this.rules.itemsOf("antecedent", row));
    return Array.from(new Set(items)).slice(0, SUGGESTIONS / 2);
  }

  /** The words that name the segment, to end a sentence with. */
  where() {
    const { heading, values } = this.rules.segments;
    if (!heading || this.segment === null) {
      return [];
    }
    return [", where ", isolated(heading), " = ", isolated(values[this.segment])];
  }

  /** What `rows` are, as the parts of a heading. */
  summary() {
    const { noun } = this.rules;
    const count = this.found === 0 ? `No ${noun}` : counted(this.found, noun);
    if (!this.query) {
      const extent =
        this.rows.length < this.found ? `The best ${wholeNumber(this.rows.length)} of ${count}` : count;
      return [extent, " on this page", ...this.where()];
    }
    const link = { either: "with", antecedent: "from", consequent: "to" }[this.side];
    const subject = this.item ? [isolated(this.item.name)] : ["items like “", isolated(this.query), "”"];
    return [`${count} on this page ${link} `, ...subject, ...this.where()];
  }
}
