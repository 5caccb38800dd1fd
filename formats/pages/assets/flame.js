/* The flame graph. Only frames that are wide enough to see, in rows that are in sight, become
 * elements, so the size of the tree hardly matters. */
"use strict";
/* exported flameGraph */

/**
 * Nodes are numbered from the root, 0, each directly before those below it.
 * @typedef {object} Tree
 * @property {number[]} depths
 * @property {Uint32Array} callers
 * @property {Uint32Array} ends the first node that is not below it
 */

/**
 * @typedef {object} FrameStyle
 * @property {(node: number) => number} width at least the sum of its callees'
 * @property {(node: number) => string} label
 * @property {(node: number) => string} className
 * @property {(node: number) => void} point the pointer or the cursor is on it
 * @property {(node: number) => void} zoomed the user has zoomed to it
 */

/** @param {HTMLElement} host @param {Tree} tree @param {FrameStyle} style */
function flameGraph(host, { depths, callers, ends }, style) {
  const ROW_HEIGHT = 20;
  const NARROWEST = 1.5;
  const NARROWEST_LABELED = 28;
  const CHARACTER_WIDTH = 7.25;
  const sheet = element("div");
  /** @type {{frames: {node: number, left: number, width: number}[], view?: HTMLElement}[]} */
  let rows = [];
  let root = 0;
  let cursor = 0;
  let pixels = 0;

  /** Those that have a width. @param {number} node */
  function calleesOf(node) {
    const callees = [];
    for (let callee = node + 1; callee < ends[node]; callee = ends[callee]) {
      if (style.width(callee) > 0) callees.push(callee);
    }
    return callees;
  }

  /** @param {number} node */
  function isDrawn(node) {
    return rows[depths[node]]?.frames.some((frame) => frame.node === node);
  }

  /** Outer scopes say least, so they go first. @param {string} label @param {number} columns */
  function fitted(label, columns) {
    const parts = label.split("(")[0].split("::");
    let dropped = 0;
    while (dropped + 1 < parts.length && parts.slice(dropped).join("::").length > columns)
      dropped++;
    return label.split("::").slice(dropped).join("::");
  }

  function layOut() {
    pixels = sheet.clientWidth;
    rows = [];
    for (let node = root; !rows[0]; node = callers[node])
      rows[depths[node]] = { frames: [{ node, left: 0, width: pixels }] };
    const scale = pixels / style.width(root) || 0;
    const nextLeft = [];
    nextLeft[depths[root] + 1] = 0;
    for (let node = root + 1; node < ends[root];) {
      const depth = depths[node];
      /** @type {number} */
      const left = nextLeft[depth];
      const width = style.width(node) * scale;
      nextLeft[depth] += width;
      nextLeft[depth + 1] = left;
      if (width >= NARROWEST) (rows[depth] ??= { frames: [] }).frames.push({ node, left, width });
      node = width >= NARROWEST ? node + 1 : ends[node];
    }
    // It never shrinks, so that a zoom does not move what lies below the graph.
    host.style.minHeight = `min(${host.clientHeight}px, var(--tallest))`;
    sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
    sheet.replaceChildren();
    draw();
  }

  function draw() {
    const first = Math.floor(host.scrollTop / ROW_HEIGHT);
    const end = Math.min(rows.length, first + host.clientHeight / ROW_HEIGHT + 3);
    for (let depth = Math.max(0, first - 2); depth < end; depth++) {
      if (rows[depth].view) continue;
      const frames = rows[depth].frames.map(({ node, left, width }) => {
        const frame = element("div", { className: `frame ${style.className(node)}` });
        if (width >= NARROWEST_LABELED)
          frame.textContent = fitted(style.label(node), width / CHARACTER_WIDTH - 1);
        frame.classList.toggle("outer", node < root);
        frame.classList.toggle("cursor", node === cursor);
        frame.dataset.node = String(node);
        frame.style.cssText = `left: ${left}px; width: ${width}px`;
        return frame;
      });
      const view = (rows[depth].view = element(
        "div",
        { className: "frames", ariaHidden: "true" },
        frames,
      ));
      view.style.top = `${depth * ROW_HEIGHT}px`;
      sheet.append(view);
    }
  }

  /** Puts the cursor on a node, zooming as far as it takes to see it. @param {number} node */
  function moveTo(node) {
    cursor = node;
    if (!isDrawn(node)) {
      root = node;
      while (root && (style.width(node) / style.width(callers[root])) * pixels >= NARROWEST_LABELED)
        root = callers[root];
      layOut();
      style.zoomed(root);
    }
    const top = depths[node] * ROW_HEIGHT;
    host.scrollTop = Math.min(
      Math.max(host.scrollTop, top + 2 * ROW_HEIGHT - host.clientHeight),
      top - ROW_HEIGHT,
    );
    draw();
    sheet.querySelector(".cursor")?.classList.remove("cursor");
    sheet.querySelector(`[data-node="${node}"]`)?.classList.add("cursor");
    style.point(node);
  }

  /** @param {number} node */
  function zoomTo(node) {
    root = node;
    layOut();
    host.scrollTop = (depths[node] - 2) * ROW_HEIGHT;
    style.zoomed(node);
    moveTo(node);
  }

  /** The next frame in the cursor's row, or else its next sibling. @param {number} step */
  function beside(step) {
    const drawn = rows[depths[cursor]]?.frames.map((frame) => frame.node) ?? [];
    const siblings = cursor ? calleesOf(callers[cursor]) : [];
    return (
      drawn[drawn.indexOf(cursor) + step] ?? siblings[siblings.indexOf(cursor) + step] ?? cursor
    );
  }

  function widestCallee() {
    const callees = calleesOf(cursor);
    return callees.reduce(
      (a, b) => (style.width(b) > style.width(a) ? b : a),
      callees[0] ?? cursor,
    );
  }

  /** @param {Event} event */
  function nodeAt(event) {
    const node = /** @type {HTMLElement} */ (event.target).dataset.node;
    return node === undefined ? undefined : Number(node);
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowUp: () => moveTo(callers[cursor]),
    ArrowDown: () => moveTo(widestCallee()),
    ArrowLeft: () => moveTo(beside(-1)),
    ArrowRight: () => moveTo(beside(1)),
    Enter: () => zoomTo(cursor),
    Backspace: () => zoomTo(callers[root]),
  };
  host.onkeydown = (event) => {
    if (!keys[event.key] || hasModifier(event)) return;
    event.preventDefault();
    keys[event.key]();
  };
  host.onclick = (event) => {
    const node = nodeAt(event);
    if (node !== undefined) zoomTo(node);
  };
  host.onpointermove = (event) => style.point(nodeAt(event) ?? cursor);
  host.onpointerleave = () => style.point(cursor);
  host.onscroll = draw;
  host.append(sheet);
  new ResizeObserver(() =>
    sheet.clientWidth === pixels ? draw() : requestAnimationFrame(layOut),
  ).observe(host);
  return { layOut, moveTo, zoomTo };
}
