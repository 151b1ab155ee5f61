// Making elements. A child that is a string is always text, never markup.

function byId(id) {
  return document.getElementById(id);
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** The user's text, kept from changing the direction of the words around it. */
function isolated(text) {
  return html("bdi", {}, text);
}

/** The same, where no element can stand, as in a tooltip. */
function isolatedText(text) {
  return `\u2068${text}\u2069`;
}

/** A button that chooses an item. */
function itemButton(item) {
  const attributes = {
    class: item.isNegated ? "item negated" : "item",
    title: item.id,
    "data-item": item.name,
  };
  return html("button", attributes, isolated(item.name));
}

/** The buttons of one side of a rule. */
function sideButtons(items) {
  const parts = [];
  for (const item of items) {
    if (parts.length > 0) {
      parts.push(" + ");
    }
    parts.push(itemButton(item));
  }
  return parts;
}

function caption(heading, ...explanation) {
  return html("figcaption", {}, html("b", {}, ...heading), " ", ...explanation);
}
