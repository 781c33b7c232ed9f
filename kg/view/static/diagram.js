"use strict";
// Draws each .diagram element with vis-network, at the positions that the server computed.

class DiagramView {
  static SEGMENTER = new Intl.Segmenter("en", { granularity: "word" });
  static DEFAULT_EDGE_COUNT = 22;
  static LABEL_WIDTH = 136;
  static MIN_READABLE_SCALE = 0.55;

  constructor(element) {
    const { network, urls } = JSON.parse(element.querySelector("script").textContent);
    Object.assign(this, { element, urls, kind: network.kind, lanes: network.lanes, rowHeight: network.row_height, columnWidth: network.column_width });
    this.nodes = new Map(network.nodes.map((node) => [node.id, node]));
    this.edges = new Map(network.edges.map((edge) => [edge.id, edge]));
    this.maxNodeCount = Math.max(1, ...network.nodes.map((node) => node.data.report_count));
    this.maxEdgeCount = Math.max(1, ...network.edges.map((edge) => edge.data.report_count));
    this.expandedIds = new Set();
    this.colors = new Map();
    this.addedCount = 0;
    this.selection = null;
    this.font = getComputedStyle(element).fontFamily;
    this.panel = new DiagramPanel(element.querySelector(".diagram-panel"), this);
    if (element.matches(".compact")) {
      const { top, bottom } = this.getBounds();
      element.style.setProperty("--content-height", `${bottom - top}px`);
    }
    this.data = { nodes: new vis.DataSet(), edges: new vis.DataSet() };
    this.network = new vis.Network(element.querySelector(".diagram-canvas"), this.data, {
      physics: false,
      layout: { improvedLayout: false },
      interaction: { dragNodes: false, zoomView: !element.matches(".compact"), selectConnectedEdges: false, hover: true },
      nodes: { shape: "dot", chosen: false },
      edges: { chosen: false, arrowStrikethrough: false },
    });
    this.network.on("beforeDrawing", (context) => this.drawLanes(context));
    this.network.on("afterDrawing", (context) => this.drawLabels(context));
    this.network.on("click", ({ nodes, edges }) => {
      if (nodes.length) this.selectNode(nodes[0]);
      else if (edges.length) this.selectEdge(edges[0]);
      else this.clearSelection();
    });
    for (const [suffix, cursor] of [["hover", "pointer"], ["blur", ""]]) {
      for (const type of ["Node", "Edge"]) this.network.on(suffix + type, () => (element.querySelector("canvas").style.cursor = cursor));
    }
    // vis-network moves the view itself after this event.
    this.network.on("resize", () => setTimeout(() => this.fitView()));
    this.bindControls();
    this.clearSelection();
    this.fitView();
    this.network.once("afterDrawing", () => (element.dataset.ready = "true"));
  }

  getControl(name) {
    return this.element.querySelector(`[name="${name}"]`);
  }

  buildUrl(page, parameters) {
    if (!this.urls[page]) return null;
    const url = new URL(this.urls[page], location.href);
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    return url.href;
  }

  getColors(group) {
    if (!this.colors.has(group)) {
      const probe = this.element.appendChild(createElement("i", { group }));
      const style = getComputedStyle(probe);
      const names = ["color", "tint", "ink", "cause", "sequence", "muted"];
      this.colors.set(group, Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)])));
      probe.remove();
    }
    return this.colors.get(group);
  }

  bindControls() {
    const counts = [...this.edges.values()].map((edge) => edge.data.report_count).sort((a, b) => b - a);
    this.thresholds = [...new Set(counts)].reverse();
    const slider = this.getControl("threshold");
    if (slider) {
      const initial = this.kind === "overview" ? counts[DiagramView.DEFAULT_EDGE_COUNT] : undefined;
      slider.max = Math.max(this.thresholds.length - 1, 0);
      slider.value = initial === undefined ? 0 : this.thresholds.indexOf(initial) + 1;
    }
    for (const name of ["threshold", "strongest", "cause", "sequence"]) {
      this.getControl(name)?.addEventListener("input", () => this.update());
    }
    this.getControl("search").addEventListener("input", ({ target }) => this.search(target.value));
    this.getControl("fit").addEventListener("click", () => this.fitView(0));
    for (const button of this.element.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.network.moveTo({ scale: this.network.getScale() * button.dataset.zoom }));
    }
    this.element.addEventListener("keydown", ({ key }) => key === "Escape" && this.clearSelection());
    this.updateSearchSuggestions();
  }

  updateSearchSuggestions() {
    const labels = new Set([...this.nodes.values()].map((node) => node.data.label));
    this.element.querySelector("datalist").replaceChildren(...[...labels].sort().map((label) => new Option(label)));
  }

  search(text) {
    const query = text.trim().toLowerCase();
    if (!query) return this.clearSelection();
    const matches = [...this.nodes.values()].filter(({ data }) => data.label.toLowerCase().includes(query));
    const exact = matches.find(({ data }) => data.label.toLowerCase() === query);
    if (exact || matches.length === 1) return this.selectNode((exact ?? matches[0]).id);
    this.setSelection([], matches.map((node) => node.id));
    this.panel.show(createElement("p", { className: "muted" }, `${formatCount(matches.length, "circle")} in this diagram match “${text}”.`));
  }

  setSelection(edges, nodeIds) {
    const ends = edges.flatMap((edge) => [edge.from, edge.to]);
    this.selection = { edgeIds: new Set(edges.map((edge) => edge.id)), nodeIds: new Set([...nodeIds, ...ends]), focusIds: nodeIds };
    this.update();
  }

  clearSelection() {
    this.selection = null;
    this.update();
    this.panel.showSummary();
  }

  selectEdge(id) {
    const { from, to } = this.edges.get(id);
    const edges = [...this.edges.values()].filter((edge) => edge.from === from && edge.to === to);
    this.setSelection(edges, []);
    this.panel.showEdges(edges);
  }

  selectNode(id) {
    this.setSelection([...this.edges.values()].filter((edge) => edge.from === id || edge.to === id), [id]);
    this.panel.showNode(this.nodes.get(id));
    if (this.kind === "overview" && this.urls.neighbours && !this.expandedIds.has(id)) this.expandNode(id);
  }

  // New nodes are appended at the bottom of their lane, so that existing nodes keep their positions.
  async expandNode(id) {
    this.expandedIds.add(id);
    const response = await fetch(this.buildUrl("neighbours", { concept: id })).catch(() => null);
    if (!response?.ok) {
      this.expandedIds.delete(id);
      return this.panel.element.prepend(createElement("p", { className: "error" }, "Its other links could not be loaded."));
    }
    const { nodes, edges } = await response.json();
    const newNodes = nodes.filter((node) => !this.nodes.has(node.id));
    for (const node of newNodes) {
      const { left, right } = this.lanes.find((lane) => lane.title === node.data.lane);
      const members = [...this.nodes.values()].filter(({ x }) => left < x && x < right);
      const getBottom = (x) => Math.max(...members.filter((member) => member.x === x).map((member) => member.y));
      const freePositions = members.map(({ x }) => ({ x, y: getBottom(x) + this.rowHeight })).sort((a, b) => a.y - b.y);
      this.nodes.set(node.id, { ...node, ...(freePositions[0] ?? { x: (left + right) / 2, y: 0 }) });
    }
    for (const edge of edges) this.edges.set(edge.id, edge);
    this.addedCount += newNodes.length;
    this.updateSearchSuggestions();
    if (this.selection?.focusIds[0] === id) this.selectNode(id);
    else this.update();
    if (newNodes.length) this.fitView(0);
  }

  findVisibleEdgeIds() {
    const slider = this.getControl("threshold");
    const threshold = (slider && this.thresholds[slider.value]) || 0;
    if (slider) slider.ariaValueText = this.element.querySelector("output").value = formatCount(threshold || 1);
    const edges = [...this.edges.values()].filter(({ data }) => this.getControl(data.kind)?.checked ?? true);
    const strongest = new Map();
    if (this.getControl("strongest")?.checked) {
      // Weak links that point backwards or span many columns or rows are left out, because they clutter the diagram.
      const isShort = (edge) => this.getColumnDistance(edge) > 0 && this.getColumnDistance(edge) <= 2 && this.getVerticalDistance(edge) <= 2 * this.rowHeight;
      const candidates = edges.filter((edge) => edge.data.report_count > 1 && isShort(edge));
      const getRank = ({ data }) => data.report_count * (data.kind === "cause" ? 2 : 1);
      for (const edge of candidates.sort((a, b) => getRank(a) - getRank(b))) strongest.set(edge.from, edge).set(edge.to, edge);
    }
    const isVisible = (edge) =>
      edge.data.report_count >= threshold || this.selection?.edgeIds.has(edge.id) ||
      strongest.get(edge.from) === edge || strongest.get(edge.to) === edge;
    return new Set(edges.filter(isVisible).map((edge) => edge.id));
  }

  update() {
    const visibleIds = this.findVisibleEdgeIds();
    // Bands are added first, so that arrows are drawn over them.
    const edges = [...visibleIds].map((id) => this.edges.get(id)).sort((a, b) => b.data.kind.localeCompare(a.data.kind));
    this.data.edges.clear();
    this.data.nodes.update([...this.nodes.values()].map((node) => this.styleNode(node)));
    this.data.edges.add(edges.map((edge) => this.styleEdge(edge)));
    this.element.classList.toggle("has-selection", Boolean(this.selection));
    const hiddenCount = this.edges.size - visibleIds.size;
    this.element.querySelector(".hidden-count").textContent =
      (this.addedCount ? `You added ${formatCount(this.addedCount, "concept")}. ` : "") +
      (hiddenCount ? `The controls hide ${formatCount(hiddenCount, "more link")}.` : "");
  }

  getColumnDistance({ from, to }) {
    return Math.round((this.nodes.get(to).x - this.nodes.get(from).x) / this.columnWidth);
  }

  getVerticalDistance({ from, to }) {
    return Math.abs(this.nodes.get(to).y - this.nodes.get(from).y);
  }

  getCurve(edge) {
    const span = this.getColumnDistance(edge);
    if (span <= 0) return { type: "curvedCW", roundness: Math.min(1, 0.3 + 50 / Math.hypot(this.getVerticalDistance(edge), span * this.columnWidth)) };
    // A horizontal link curves over the nodes between its ends.
    const isHorizontal = this.kind !== "bow_tie" && span > 1 && this.getVerticalDistance(edge) === 0;
    return isHorizontal ? { type: "curvedCW", roundness: 0.42 / span } : { type: "cubicBezier", forceDirection: "horizontal", roundness: 0.55 };
  }

  getRadius({ data }) {
    if (data.report_count === null) return 16;
    const share = Math.sqrt(data.report_count / this.maxNodeCount);
    if (this.kind !== "bow_tie") return 11 + 19 * share;
    return data.lane ? 12 + 15 * share : 48;
  }

  isDimmed(id) {
    return Boolean(this.selection) && !this.selection.nodeIds.has(id);
  }

  styleNode(node) {
    const { color, tint } = this.getColors(node.data.group);
    const { id, x, y } = node;
    const colors = this.isDimmed(id) ? { background: "#fff", border: tint } : { background: tint, border: color };
    return { id, x, y, size: this.getRadius(node), color: colors, borderWidth: this.selection?.focusIds.includes(id) ? 5 : 2.5 };
  }

  styleEdge({ id, from, to, data }) {
    const share = data.report_count === null ? 0.25 : Math.min(data.report_count / this.maxEdgeCount, 1) ** 0.75;
    const isBand = data.kind === "sequence";
    const colors = this.getColors(this.kind === "bow_tie" ? this.nodes.get(this.nodes.get(from).data.lane ? from : to).data.group : "");
    const isDimmed = this.selection && !this.selection.edgeIds.has(id);
    const style = {
      id, from, to,
      width: isBand ? 2.5 + 12 * share : 1 + 4 * share,
      color: { color: isBand ? colors.sequence : colors.cause, opacity: isDimmed ? 0.07 : isBand ? 0.45 : 0.82 },
      arrows: { to: { enabled: this.kind !== "bow_tie" && (!isBand || this.getColumnDistance({ from, to }) <= 0), scaleFactor: isBand ? 0.1 : 0.4 } },
      smooth: this.getCurve({ from, to }),
    };
    if (this.kind === "bow_tie") return { ...style, width: 2 + 16 * share, color: { color: colors.color, opacity: isDimmed ? 0.1 : 0.6 } };
    if (this.kind !== "free") return style;
    const font = { size: 12, align: "middle", face: this.font, color: colors.muted };
    return { ...style, smooth: { type: "curvedCW", roundness: 0.1 }, label: this.selection && !isDimmed ? data.label : undefined, font };
  }

  getBounds() {
    const xs = [...this.nodes.values()].map((node) => node.x);
    const ys = [...this.nodes.values()].map((node) => node.y);
    const margin = this.kind === "bow_tie" ? 225 : 74;
    return {
      left: Math.min(this.lanes[0]?.left ?? Infinity, Math.min(...xs) - margin),
      right: Math.max(this.lanes.at(-1)?.right ?? -Infinity, Math.max(...xs) + margin),
      top: Math.min(...ys) - (this.lanes.length ? 78 : 40),
      bottom: Math.max(...ys) + (this.kind === "bow_tie" && ys.length > 5 ? 50 : 78),
    };
  }

  // Below `minScale` the labels would be too small, so the view starts at the top left and the user pans.
  fitView(minScale = DiagramView.MIN_READABLE_SCALE) {
    const { left, right, top, bottom } = this.getBounds();
    const { clientWidth, clientHeight } = this.element.querySelector(".diagram-canvas");
    const fittingScale = Math.min((clientWidth - 16) / (right - left), (clientHeight - 16) / (bottom - top), 1.2);
    if (fittingScale <= 0) return;
    const scale = Math.max(fittingScale, this.kind === "overview" || this.kind === "report" ? minScale : 0);
    const x = Math.min((left + right) / 2, left + clientWidth / scale / 2);
    const y = Math.min((top + bottom) / 2, top + clientHeight / scale / 2);
    this.network.moveTo({ position: { x, y }, scale });
  }

  drawLanes(context) {
    const { top, bottom } = this.getBounds();
    Object.assign(context, { font: `700 13px ${this.font}`, textAlign: "center", textBaseline: "middle" });
    for (const { title, left, right } of this.lanes) {
      const colors = this.getColors(title);
      if (this.kind !== "bow_tie") {
        context.fillStyle = "#f7f9fb";
        context.fillRect(left + 3, top, right - left - 6, bottom - top);
        context.fillStyle = colors.color;
        context.fillRect(left + 3, top, right - left - 6, 3);
      }
      context.fillStyle = colors.muted;
      context.fillText(title.toUpperCase(), (left + right) / 2, top + 22);
    }
  }

  wrapLabel(context, label, width) {
    const lines = [""];
    for (const { segment } of DiagramView.SEGMENTER.segment(label)) {
      if (lines.at(-1) && segment.trim() && context.measureText(lines.at(-1) + segment).width > width) lines.push("");
      lines[lines.length - 1] += segment;
    }
    return lines.slice(0, 2).map((line, index) => line.trim() + (index && lines.length > 2 ? "…" : ""));
  }

  drawLabels(context) {
    Object.assign(context, { textBaseline: "middle", lineJoin: "round", lineWidth: 4, strokeStyle: "#fffffff0" });
    const fontSize = Math.min(Math.max(12 / this.network.getScale(), this.kind === "bow_tie" ? 15 : 14), 18);
    const compactFormat = new Intl.NumberFormat("en", { notation: "compact" });
    for (const node of this.nodes.values()) {
      const { id, x, y, data } = node;
      const radius = this.getRadius(node);
      const isCenter = this.kind === "bow_tie" && !data.lane;
      const side = this.kind === "bow_tie" ? this.lanes.findIndex((lane) => lane.title === data.lane) - 1 : 0;
      context.globalAlpha = this.isDimmed(id) ? 0.35 : 1;
      context.fillStyle = this.getColors("").ink;
      Object.assign(context, { font: `700 ${isCenter ? 24 : radius > 20 ? 14 : 12}px ${this.font}`, textAlign: "center" });
      const count = data.report_count;
      context.fillText(count === null ? data.badge : count < 1000 || isCenter ? count.toLocaleString("en") : compactFormat.format(count), x, y + 1, 2 * radius - 4);
      context.font = isCenter ? `700 17px ${this.font}` : `500 ${fontSize}px ${this.font}`;
      context.textAlign = ["right", "center", "left"][side + 1];
      const lines = this.wrapLabel(context, data.label, side || isCenter ? 190 : DiagramView.LABEL_WIDTH);
      lines.forEach((line, index) => {
        const offset = side ? (index - (lines.length - 1) / 2) * (fontSize + 1) : radius + (isCenter ? 20 : 13) + index * (fontSize + 1);
        context.strokeText(line, x + side * 34, y + offset);
        context.fillText(line, x + side * 34, y + offset);
      });
    }
    context.globalAlpha = 1;
  }
}

for (const element of document.querySelectorAll(".diagram:has(script)")) element.view = new DiagramView(element);
