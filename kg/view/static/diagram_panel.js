"use strict";
// The panel beside a diagram. All text enters the page as text nodes, never as markup.

function createElement(tag, properties, ...children) {
  const { group, ...others } = properties;
  const element = Object.assign(document.createElement(tag), others);
  if (group) element.dataset.group = group;
  element.append(...children);
  return element;
}

function formatCount(count, noun = "report") {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

class DiagramPanel {
  static LINK_COUNT = 10;

  constructor(element, view) {
    this.element = element;
    this.view = view;
  }

  showSummary() {
    const edges = [...this.view.edges.values()];
    const causes = edges.filter((edge) => edge.data.kind === "cause");
    const isCounted = causes.some((edge) => edge.data.report_count);
    this.show(
      createElement("p", { className: "muted" }, "Select a circle or a link to see what is behind it."),
      ...this.renderLinkList(isCounted ? "Commonest stated causes" : "Stated causes", causes),
    );
  }

  showNode({ id, data }) {
    const edges = [...this.view.edges.values()].filter((edge) => edge.from === id || edge.to === id);
    const bowTieUrl = data.concept && this.view.buildUrl("graph", { center: data.concept });
    this.show(
      createElement("h3", {}, createElement("i", { className: "dot", group: data.group }), data.group),
      createElement("h2", {}, data.label),
      ...this.renderCount(data, data.total_count),
      ...data.details.map((line) => createElement("p", {}, line)),
      ...(bowTieUrl ? [createElement("a", { href: bowTieUrl }, "Draw its bow tie →")] : []),
      ...data.quotes.map((quote) => this.renderQuote(quote, data.group)),
      ...this.renderLinkList("Stated causes and effects", edges.filter((edge) => edge.data.kind === "cause")),
      ...this.renderLinkList("Before and after", edges.filter((edge) => edge.data.kind === "sequence")),
    );
  }

  // Edges between the same two nodes are drawn over one another, so they are described together.
  showEdges(edges) {
    this.show(
      createElement("h2", {}, this.formatEnds(edges[0])),
      ...edges.flatMap(({ data }) => [
        createElement("h3", {}, data.label),
        ...this.renderCount(data),
        ...data.quotes.map((quote) => this.renderQuote(quote, "Condition")),
      ]),
    );
  }

  show(...children) {
    const hadFocus = this.element.contains(document.activeElement);
    this.element.replaceChildren(...children);
    this.element.scrollTop = 0;
    if (hadFocus) this.element.focus();
  }

  formatEnds(edge) {
    return [edge.from, edge.to].map((id) => this.view.nodes.get(id).data.label).join(" → ");
  }

  renderCount({ report_count: count, selector }, totalCount) {
    if (count === null) return [];
    const href = this.view.buildUrl("reports", selector);
    const number = createElement(href ? "a" : "b", { className: "count", ...(href && { href }) }, formatCount(count));
    const share = (count / totalCount).toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
    return [createElement("p", {}, number, totalCount ? ` of ${totalCount.toLocaleString("en")} (${share})` : "")];
  }

  renderQuote({ report_id: id, excerpts }, group) {
    const quote = createElement("blockquote", { group });
    excerpts.forEach(({ text, phrases }, index) => {
      if (index) quote.append(" … ");
      let position = 0;
      for (const phrase of phrases.toSorted((a, b) => text.indexOf(a) - text.indexOf(b))) {
        const start = text.indexOf(phrase, position);
        if (start < 0) continue;
        quote.append(text.slice(position, start), createElement("mark", {}, phrase));
        position = start + phrase.length;
      }
      quote.append(text.slice(position));
    });
    const href = this.view.buildUrl("report", { id });
    quote.append(" ", createElement("cite", {}, href ? createElement("a", { href }, id) : id));
    return quote;
  }

  renderLinkList(heading, edges) {
    const rows = edges
      .toSorted((a, b) => b.data.report_count - a.data.report_count)
      .slice(0, DiagramPanel.LINK_COUNT)
      .map((edge) =>
        createElement(
          "button",
          { className: "link-row", type: "button", onclick: () => this.view.selectEdge(edge.id) },
          createElement("span", {}, this.formatEnds(edge)),
          createElement("b", {}, edge.data.report_count?.toLocaleString("en") ?? ""),
        ),
      );
    return rows.length ? [createElement("h3", {}, heading), createElement("div", {}, ...rows)] : [];
  }
}
